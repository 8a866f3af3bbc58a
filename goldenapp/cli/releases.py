"""`goldenapp export` and `goldenapp verify`: a release in a folder."""

import os
from pathlib import Path

import click

from triage.core.errors import InvalidInput
from triage.formats.folders import differences, release_names, write_files

DEFAULT_SERVER = "http://127.0.0.1:8000"


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--project", required=True, metavar="SLUG")
@click.option("--server", default=DEFAULT_SERVER, envvar="GOLDEN_SERVER", metavar="URL")
def export(folder: Path, project: str, server: str) -> None:
    """Write a project's newest release into a folder. The API token comes from GOLDEN_TOKEN."""
    from triage.clients.server import Server

    if not (token := os.environ.get("GOLDEN_TOKEN")):
        raise InvalidInput("set GOLDEN_TOKEN to an API token; you can make one under Settings in Golden")
    release = Server(server, project=project, token=token).request("GET", "/releases/latest")
    write_files(folder, release["files"])
    click.echo(f"Wrote {release['name']} ({release['hash']}) to {folder}")


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
def verify(folder: Path) -> None:
    """Exit 1 if a released file differs from its manifest."""
    if not (names := release_names(folder)):
        raise InvalidInput(f"{folder} holds no release")
    faults = [fault for name in names for fault in _faults(folder, name)]
    click.echo("\n".join(faults) or f"Every file of {', '.join(names)} matches its manifest.")
    raise SystemExit(1 if faults else 0)


def _faults(folder: Path, name: str) -> list[str]:
    try:
        return differences(folder, name)
    except InvalidInput as error:
        return list(error.problems)
