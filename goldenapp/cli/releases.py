"""`goldenapp export` and `goldenapp verify`: a release in a folder."""

from pathlib import Path
from urllib.parse import quote

import click

from goldenapp.cli import terminal
from goldenapp.cli.server_options import server_at, server_options
from triage.core.errors import InvalidInput
from triage.formats.files.decoding import read_file
from triage.formats.release_files.contents import README
from triage.formats.release_files.golden_folder import differences, write_files
from triage.formats.release_files.layout import left_out, release_names
from triage.formats.release_files.readme import SIGNATURE


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@server_options
@click.option("--release", "name", default="latest", metavar="NAME", help="Such as v3.")
def export(folder: Path, project: str | None, server: str, name: str) -> None:
    """Write a project's newest release into a folder. The API token comes from GOLDEN_TOKEN."""
    release = server_at(server, project).request("GET", f"/releases/{quote(name, safe='')}")
    if (readme := folder / README).is_file() and SIGNATURE.encode() not in read_file(readme):
        release["files"].pop(README, None)
        terminal.warn([f"{readme} is not Golden's, so it was left as it is"])
    write_files(folder, release["files"])
    click.echo(f"Wrote {release['name']} ({release['hash']}) to {folder}")
    if (newest := release_names(folder)[-1]) != release["name"]:
        terminal.warn([f"{folder} also holds {newest}, and that is the one that will run"])


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
def verify(folder: Path) -> None:
    """Exit 1 if a released file differs from its manifest."""
    if not (names := release_names(folder)):
        raise InvalidInput(f"{folder} holds no release")
    terminal.warn(left_out(folder))
    faults = [fault for name in names for fault in _faults(folder, name)]
    click.echo("\n".join(faults) or f"Every file of {', '.join(names)} matches its manifest.")
    raise SystemExit(1 if faults else 0)


def _faults(folder: Path, name: str) -> list[str]:
    try:
        return differences(folder, name)
    except InvalidInput as error:
        return list(error.problems)
