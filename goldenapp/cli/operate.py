"""`goldenapp migrate`, `health`, `backup` and `restore`: looking after a server."""

import socket
import urllib.request
from pathlib import Path

import click

from goldenapp.cli.startup import reaching_database, start_django
from triage.core.errors import Refusal
from triage.formats.files.disk import writing


@click.command()
def migrate() -> None:
    """Bring the database up to date. `serve` does this too."""
    start_django()
    click.echo("The database is up to date.")


@click.command()
@click.argument("part", type=click.Choice(["web", "worker", "beat"]))
@click.option("--port", type=int, default=8000, envvar="GOLDEN_PORT", help="The web process's port.")
def health(part: str, port: int) -> None:
    """Exit 1 unless this host's web, worker or beat process is alive."""
    is_up = _web_is_up(port) if part == "web" else _has_heartbeat(part)
    click.echo(f"{part} is {'up' if is_up else 'down'}")
    raise SystemExit(0 if is_up else 1)


def _web_is_up(port: int) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"http://127.0.0.1:{port}/healthz", timeout=8):
            return True
    except OSError:
        return False


def _has_heartbeat(kind: str) -> bool:
    start_django(migrate=False)
    from triage.queries.heartbeats import alive, has_the_servers_key

    try:
        with reaching_database():
            if not has_the_servers_key():
                raise Refusal("GOLDEN_SECRET_KEY is not the web server's")
            return kind in alive(socket.gethostname())
    except Refusal as refusal:
        click.echo(f"error: {refusal}", err=True)
        return False


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write everything in the database to a zip file. The server may keep running."""
    _require_database()
    start_django(migrate=False)
    from goldenapp.backup import back_up

    with writing(file), reaching_database():
        rows = back_up(file)
    click.echo(f"Wrote {rows:,} rows to {file}. Keep the secret key too: it is not in the backup.")


def _require_database() -> None:
    """Asked before Django starts, which would make an empty one here."""
    from goldenapp.environment import DEFAULT_DATA_DIR, SQLITE_FILE, setting

    path = setting("GOLDEN_DATA_DIR", DEFAULT_DATA_DIR, Path).expanduser().resolve() / SQLITE_FILE
    if not setting("DATABASE_URL", "", str) and not path.exists():
        raise Refusal(
            f"there is nothing to back up: {path} does not exist. "
            "Run this in the server's folder, or set GOLDEN_DATA_DIR or DATABASE_URL as they are set for the server."
        )


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Load a backup into an empty database, SQLite or PostgreSQL, before the server is started."""
    start_django(migrate=False)
    from goldenapp import backup as backups

    with reaching_database():
        same_key = backups.restore(file)
    click.echo(f"Restored {file}.")
    if not same_key:
        click.echo(
            "warning: it was made under another secret key. Set GOLDEN_SECRET_KEY to that one; otherwise stored "
            "secrets must be entered again, and personal data gets new stand-ins.",
            err=True,
        )
