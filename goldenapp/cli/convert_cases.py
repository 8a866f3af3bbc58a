"""`goldenapp convert cases`."""

import secrets
from pathlib import Path

import click

from goldenapp.cli import terminal
from triage.core.errors import InvalidInput
from triage.core.redaction import Redactor
from triage.formats.case_files.jsonl import write_cases
from triage.formats.case_imports.files import read_path
from triage.formats.case_imports.reading import Choices, ImportReading, pairs


@click.command()
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--redact", is_flag=True, help="Replace personal data with stand-ins.")
@click.option("--column", multiple=True, metavar="HEADER=FIELD", help='What a column fills: a field, "keep" or "skip".')
@click.option(
    "--fixture", multiple=True, metavar="NAME=TOOL", help="The tool that a YAML task's data file answers for."
)
@click.option("--sheet", default="", help="The sheet of a workbook to read.")
def cases(file: Path, redact: bool, column: list[str], fixture: list[str], sheet: str) -> None:
    """Print a file, folder or zip of cases as JSONL. If a case cannot be read, prints none and exits 2."""
    choices = Choices(
        columns=pairs(column, "Question=input"),
        fixtures=pairs(fixture, "orders=lookup_order"),
        sheet=sheet,
        redact=Redactor(secrets.token_bytes(32)).value if redact else None,
    )
    reading = _read(file, choices)
    terminal.warn(reading.warnings + _proposals(reading))
    click.echo(write_cases(reading.cases).encode(), nl=False)


def _read(file: Path, choices: Choices) -> ImportReading:
    try:
        reading = read_path(file, choices)
        if reading.problems:
            raise InvalidInput(*reading.problems)
        reading.refuse_unused(choices)
    except InvalidInput as error:
        raise error.at(str(file)) from None
    return reading


def _proposals(reading: ImportReading) -> list[str]:
    proposed = {name: tool for draft in reading.drafts for name, tool in draft.unconfirmed.items()}
    return [
        f'"{n}" was taken as the fixture of {tool}; confirm or change it: --fixture {n}={tool}'
        for n, tool in proposed.items()
    ]
