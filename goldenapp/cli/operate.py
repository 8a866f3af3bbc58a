"""`goldenapp migrate`, `health`, `backup` and `restore`: looking after a server."""

import socket
import urllib.request
from pathlib import Path

import click

from goldenapp.cli.startup import start_django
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
    from triage.queries.heartbeats import alive

    return kind in alive(socket.gethostname())


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write everything in the database to a zip file. The server may keep running."""
    start_django()
    from goldenapp.backup import back_up

    with writing(file):
        rows = back_up(file)
    click.echo(f"Wrote {rows:,} rows to {file}. Keep the secret key too: it is not in the backup.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Load a backup into an empty database, SQLite or PostgreSQL, before the server is started."""
    start_django(migrate=False)
    from goldenapp import backup as backups

    same_key = backups.restore(file)
    click.echo(f"Restored {file}.")
    if not same_key:
        click.echo(
            "warning: it was made under another secret key. Set GOLDEN_SECRET_KEY to that one; otherwise stored "
            "secrets must be entered again, and personal data gets new stand-ins.",
            err=True,
        )
