"""`goldenapp convert sessions`."""

import secrets
from pathlib import Path

import click

from goldenapp.cli import terminal
from triage.core.redaction import Redactor
from triage.formats.cases import jsonl_line
from triage.formats.decoding import read_file
from triage.formats.sessions import Rejected, read_sessions


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--redact", is_flag=True, help="Replace personal data with stand-ins.")
def sessions(file: Path, redact: bool) -> None:
    """Print a file of sessions as JSONL. Exits 1 if a line could not be read."""
    redactor, complete = Redactor(secrets.token_bytes(32)), True
    for item in read_sessions(read_file(file)):
        if isinstance(item, Rejected):
            terminal.warn([f"{file}: line {item.line}: {item.reason}"])
            complete = False
        else:
            session = redactor.session(item).session if redact else item.with_id()
            click.echo(jsonl_line(session.to_json()).encode(), nl=False)
    raise SystemExit(0 if complete else 1)
