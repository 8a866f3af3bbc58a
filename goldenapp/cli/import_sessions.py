"""`goldenapp import-sessions`: files that are already on the server."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from goldenapp.cli import terminal
from goldenapp.cli.convert_sessions import file_chunks, map_option
from goldenapp.cli.startup import start_django
from triage.core.errors import InvalidInput, Refusal
from triage.formats.files.decoding import Record
from triage.formats.session_files.reader import LINES_A_FILE
from triage.formats.session_files.streams import stream_records

if TYPE_CHECKING:
    from triage.models.people import Member

_ENDINGS = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx", ".log", ".gz")


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--project", required=True, metavar="SLUG")
@click.option("--user", metavar="NAME", help="Who the audit log names. By default, the project's first admin.")
@map_option
def import_sessions(paths: tuple[Path, ...], project: str, user: str | None, mapping: dict[str, str] | None) -> None:
    """Import files of sessions, or folders of them. Exits 1 if something could not be read."""
    files = [file for path in paths for file in _files_in(path)]
    start_django()
    from triage.actions.session_imports import batches, store_batch
    from triage.models.session_imports import SessionImport
    from triage.queries.session_imports import reader_for
    from triage.queries.sessions import redactor_for

    by, counts = _member(project, user), SessionImport()
    items = reader_for(by.project, mapping).read_records(_records(files))
    for batch in batches(items, redactor_for(by.project)):
        store_batch(by=by, batch=batch, counts=counts)
        terminal.warn([f"{_place(files, line)}: {reason}" for line, reason in batch.rejected])
    terminal.warn(counts.partly_read.lines())
    click.echo(
        f"{counts.created:,} added, {counts.updated:,} updated, {counts.duplicates:,} already here, "
        f"{counts.rejected_count:,} not read."
    )
    if counts.erased:
        click.echo(f"{counts.erased:,} left out, since an admin had erased them.")
    raise SystemExit(1 if counts.rejected_count else 0)


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    shown = (file for file in path.rglob("*") if not any(part[0] == "." for part in file.relative_to(path).parts))
    if files := sorted(file for file in shown if file.is_file() and file.suffix.lower() in _ENDINGS):
        return files
    raise InvalidInput(f"{path} holds no file that ends in {', '.join(_ENDINGS)}")


def _records(files: list[Path]) -> Iterator[Record]:
    for number, file in enumerate(files):
        try:
            for record in stream_records(file_chunks(file)):
                yield record._replace(line=number * LINES_A_FILE + record.line)
        except Refusal as refusal:
            yield Record(number * LINES_A_FILE, error=str(refusal))


def _place(files: list[Path], place: int) -> str:
    number, line = divmod(place, LINES_A_FILE)
    return f"{files[number]}: line {line}" if line else str(files[number])


def _member(slug: str, name: str | None) -> "Member":
    from triage.models.people import Member, Role

    members = Member.objects.filter(project__slug=slug).order_by("id")
    if not members.exists():
        raise InvalidInput(f'there is no project "{slug}"; make it with `goldenapp adduser`')
    if name:
        member = members.filter(user__username=name).first()
    else:
        member = members.filter(role=Role.ADMIN).first() or members.exclude(role=Role.VIEWER).first()
    if member is None:
        raise InvalidInput(f'"{slug}" has no member "{name}"' if name else f'nobody in "{slug}" may add sessions')
    return member
