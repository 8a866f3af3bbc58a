"""`goldenapp prove`: cases played against the decoys, with no agent."""

from pathlib import Path

import click

from goldenapp.cli import terminal
from triage.core.errors import InvalidInput
from triage.core.quality import proof
from triage.core.text import counted
from triage.formats.chat.tools import read_tools
from triage.formats.files.disk import read_from
from triage.formats.release_files.golden_folder import load_set


@click.command()
@click.argument("cases", type=click.Path(exists=True, path_type=Path))
@click.option("--tools", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A tool catalogue.")
def prove(cases: Path, tools: Path | None) -> None:
    """Play each case against stand-in agents that it must catch or let through. Exit 1 if one does not hold."""
    golden = load_set(cases)
    playable = [case for case in golden.cases if not case.house_rule]
    if not playable:
        raise InvalidInput(f"{cases} holds no cases" + (", only house rules" if golden.rules else ""))
    catalogue = read_from(tools, read_tools) if tools else golden.catalogue
    terminal.warn(golden.warnings)
    holding = 0
    for case in playable:
        result = proof.prove(case, catalogue)
        holding += result.holds
        rests = ", if a model reads its checks rightly" if result.needs_judge else ""
        click.echo(f"{case.id}: holds{rests}" if result.holds else f"{case.id}: does not hold")
        for hole in result.holes:
            click.echo(f"  {hole}")
    click.echo(f"Proven: {holding:,} of {counted(len(playable), 'case')}.")
    raise SystemExit(0 if holding == len(playable) else 1)
