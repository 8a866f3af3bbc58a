"""`goldenapp check-prompts`: a change to the prompts should come with a case."""

import os
from pathlib import Path

import click

from goldenapp.cli import terminal
from triage.clients.checkout import changed_files, fork_point, is_tracked
from triage.core.errors import InvalidInput
from triage.core.text import counted, shorten
from triage.formats.reports.explanations import printable


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, path_type=Path))
@click.option("--prompts", multiple=True, required=True, metavar="PATH", help="A file, folder or pattern; repeatable.")
@click.option("--base", default="origin/main", metavar="REF", help="What the change will be merged into.")
@click.option("--strict", is_flag=True, help="Exit 1 in place of a warning.")
def check_prompts(folder: Path, prompts: tuple[str, ...], base: str, strict: bool) -> None:
    """Warn if this branch changes a prompt and no case in a golden folder."""
    since = fork_point(base)
    if idle := [path for path in prompts if not is_tracked(path) and not changed_files(since, [path])]:
        raise InvalidInput(*(f"--prompts {path} fits no file in the repo; correct it or remove it" for path in idle))
    in_folder = changed_files(since, [f":(literal){folder}"], deleted=False)
    touched = [name for name in changed_files(since, prompts) if name not in in_folder]
    if not touched or any(map(_holds_cases, in_folder)):
        click.echo("Prompts and cases changed together." if touched else "No prompt changed.")
        return
    names = printable(shorten(", ".join(touched), 300))
    _warn(f"{counted(len(touched), 'prompt file')} changed, and no case: {names}. Add a case to {folder / 'drafts'}.")
    raise SystemExit(1 if strict else 0)


def _holds_cases(name: str) -> bool:
    path = Path(name)
    return (
        path.suffix.lower() == ".jsonl"
        or path.name == "enforce.txt"
        or ("drafts" in path.parts and path.suffix == ".json")
    )


def _warn(text: str) -> None:
    if os.environ.get("GITHUB_ACTIONS") == "true":
        click.echo(f"::warning title=Golden::{text.replace('%', '%25')}")
    else:
        terminal.warn([text])
