"""`goldenapp convert`: any supported file, printed as JSONL."""

import click

from goldenapp.cli.convert_cases import cases
from goldenapp.cli.convert_sessions import sessions


@click.group(commands=[sessions, cases])
def convert() -> None:
    """Print a file of sessions or cases as JSONL."""
