"""`goldenapp convert cases`."""

from pathlib import Path

import click

from goldenapp.cli import terminal
from triage.formats.cases import read_cases, write_cases
from triage.formats.folders import read_from


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def cases(file: Path) -> None:
    """Print a file of cases as JSONL."""
    found = read_from(file, lambda data: read_cases(data, drafts=True))
    terminal.warn(found.warnings)
    click.echo(write_cases(found.cases).encode(), nl=False)
