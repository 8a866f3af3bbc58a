"""Telling a file's format from its content, whatever its name or media type says."""

import re
from functools import partial
from pathlib import Path

from triage.core.errors import InvalidInput
from triage.formats.case_imports import bundles, cards, envelopes, promptfoo, tasks
from triage.formats.case_imports.checking import check_drafts
from triage.formats.case_imports.columns import is_known
from triage.formats.case_imports.documents import read_documents
from triage.formats.case_imports.reading import (
    MAX_CASES,
    Beside,
    Choices,
    ImportedCase,
    ImportReading,
    Source,
    check_case_count,
)
from triage.formats.case_imports.rows import read_rows
from triage.formats.files.archives import is_zip
from triage.formats.files.charsets import decode
from triage.formats.files.decoding import read_file
from triage.formats.files.json_records import records
from triage.formats.files.tables import OLD_OFFICE, read_table

_JSON = re.compile(r"""(?:\s*(?:#|//).*\n)*+\s*(?:\{|\[\s*[\[\]{"])""")
_FENCE = re.compile(r"(?m)^```[\w-]* *$")


def read_import(files: bundles.Files, choices: Choices, folder: Path | None = None) -> ImportReading:
    """Every case in these files, each valid or with its problems. Data files are also looked for in `folder`."""
    reading = ImportReading()
    files = bundles.unpacked(files)
    shelf = _Shelf(files, folder)
    found = {}
    for name, data in bundles.without_history(files, reading).items():
        found[name] = _read_one(name, data, shelf, choices, reading)
    for name, part in found.items():
        if name not in shelf.used:
            _merge(reading, part, name if len(files) > 1 else "")
    if not reading.drafts:
        raise InvalidInput("no case was found in it")
    check_drafts(reading.drafts, choices)
    return reading


def read_path(path: Path, choices: Choices) -> ImportReading:
    if path.is_dir():
        return read_import(bundles.files_in(path), choices)
    return read_import({path.name: read_file(path)}, choices, path.parent)


class _Shelf:
    """The data files that tasks may name. One that is used is not read for cases as well."""

    def __init__(self, files: bundles.Files, folder: Path | None) -> None:
        self._files, self._folder = files, folder
        self.used: set[str] = set()

    def take(self, task: str, path: str) -> bytes | None:
        if (name := bundles.find(self._files, task, path)) not in (None, task):
            self.used.add(str(name))
            return self._files[str(name)]
        return bundles.file_within(self._folder, path) if self._folder else None


def _read_one(name: str, data: bytes, shelf: _Shelf, choices: Choices, whole: ImportReading) -> ImportReading:
    part, failed = ImportReading(data_files=whole.data_files), ImportedCase(0)
    with failed.collecting():
        part.drafts = _drafts(data, partial(shelf.take, name), choices, part)
    if failed.problems:
        part.drafts = [failed]
    return part


def _merge(whole: ImportReading, part: ImportReading, name: str) -> None:
    for draft in part.drafts:
        draft.file = name
    whole.drafts += part.drafts
    whole.notes += [f"{name}: {note}" if name else note for note in part.notes]
    whole.columns |= part.columns
    if part.sheets:
        whole.sheet, whole.sheets = part.sheet, part.sheets


def _drafts(data: bytes, beside: Beside, choices: Choices, reading: ImportReading) -> list[ImportedCase]:
    source = Source(choices, reading, beside)
    if not is_zip(data) and not data.startswith(OLD_OFFICE):
        text = _unfenced(decode(data), reading)
        data = text.encode(errors="replace")
        if _JSON.match(text):
            return read_documents(records(data, strict=True, most=MAX_CASES + 1), reading.notes, source)
        if not _has_header(text):
            if cards.is_cards(text):
                return read_rows(cards.read_cards(text), cards.ORIGIN, choices, reading)
            if tasks.is_yaml(text):
                return tasks.read_tasks(text, beside, choices, reading)
            if re.search(r'(?m)^\{".*\}$', text[:100_000]):
                return read_documents(records(data, strict=True, most=MAX_CASES + 1), reading.notes, source)
    table = read_table(data, known=lambda header: _is_header(header) or header in choices.columns, sheet=choices.sheet)
    check_case_count(len(table.rows))
    reading.sheet, reading.sheets = table.sheet, table.sheets
    if any(map(promptfoo.is_own_column, table.headers)):
        return promptfoo.read_sheet(table, source)
    return read_rows(table, "a spreadsheet", choices, reading)


def _is_header(text: str) -> bool:
    return is_known(text) or promptfoo.is_own_column(text) or envelopes.is_header(text)


def _has_header(text: str) -> bool:
    """A table's cells may hold lines that look like a card's or like YAML."""
    lines = (line for line in text.split("\n", 10)[:10] if len(line) < 5000 and not re.search(r":( |$)", line))
    return any(sum(map(_is_header, re.split(r"[,;\t|]", line))) > 1 for line in lines)


def _unfenced(text: str, reading: ImportReading) -> str:
    """The code blocks of pasted Markdown, with every line still at its number."""
    parts = _FENCE.split(text)
    if len(parts) < 3 or (parts[0].strip() and not parts[0].lstrip().startswith("# ")) or tasks.is_yaml(parts[0]):
        return text
    if any(part.strip() for part in parts[::2]):
        reading.notes.append("only the code blocks were read, and not the text around them")
    return "".join(part if place % 2 else "\n" * part.count("\n") for place, part in enumerate(parts))
