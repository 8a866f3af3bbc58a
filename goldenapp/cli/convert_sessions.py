"""`goldenapp convert sessions`."""

import secrets
from collections.abc import Iterator
from pathlib import Path

import click

from goldenapp.cli import terminal
from triage.core.errors import InvalidInput
from triage.core.redaction import Redactor
from triage.core.session import PartlyRead
from triage.formats.case_files.jsonl import jsonl_line
from triage.formats.session_files.mappings import PARTS, checked
from triage.formats.session_files.reader import Rejected, SessionReader
from triage.formats.session_files.streams import chunks_of


def _mapping(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str] | None:
    if odd := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f'"{odd[0]}" should be PART=FIELD, such as user=question')
    return checked(dict(pair.split("=", 1) for pair in pairs)) if pairs else None


map_option = click.option(
    "--map",
    "mapping",
    multiple=True,
    metavar="PART=FIELD",
    callback=_mapping,
    help=f"Which field holds a part of a session. Parts: {', '.join(PARTS)}.",
)


def file_chunks(path: Path) -> Iterator[bytes]:
    try:
        with click.open_file(path, "rb") as file:
            yield from chunks_of(file)
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror}") from None


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--redact", is_flag=True, help="Replace personal data with stand-ins.")
@map_option
def sessions(file: Path, redact: bool, mapping: dict[str, str] | None) -> None:
    """Print a file of sessions as JSONL. Exits 1 if a line could not be read."""
    redactor, complete = Redactor(secrets.token_bytes(32)), True
    partly_read = PartlyRead()
    for item in SessionReader(mapping).read(file_chunks(file)):
        if isinstance(item, Rejected):
            terminal.warn([f"{file}: line {item.line}: {item.reason}"])
            complete = False
        else:
            session = redactor.session(item).session if redact else item.with_id()
            click.echo(jsonl_line(session.to_json()).encode(), nl=False)
            partly_read.count(session)
    terminal.warn(partly_read.lines())
    raise SystemExit(0 if complete else 1)
