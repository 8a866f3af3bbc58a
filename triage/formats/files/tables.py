"""Tables as people save them (CSV, TSV, XLSX), and CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count, islice
from typing import TypeAlias

from triage.core.errors import InvalidInput
from triage.core.values import Json, as_text, storable_text
from triage.formats.files.archives import is_zip
from triage.formats.files.charsets import decode
from triage.formats.files.xlsx import Line, read_sheets

#: Whether the caller knows a header by this name.
Known: TypeAlias = Callable[[str], bool]

_DELIMITERS = ",;\t|"
_SAMPLE = 30
MAX_COLUMNS = 500
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_FORMULA = re.compile(r"'*(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])")

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Row:
    line: int
    #: By header, trimmed. Every header is there; an empty cell is "".
    cells: dict[str, str]
    #: Why the cells cannot be trusted, such as there being more of them than headers. Report it, and skip the row.
    error: str = ""
    #: As a spreadsheet numbers it, or 0 if it is from no sheet.
    number: int = 0
    #: The cells that were read from JSON, with the kind of value that they had there.
    values: dict[str, Json] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    headers: list[str]
    rows: list[Row]
    #: What was passed over: title rows and other sheets.
    notes: list[str] = field(default_factory=list)
    sheet: str = ""
    sheets: list[str] = field(default_factory=list)
    #: The header's.
    line: int = 1

    def sample(self, header: str) -> str:
        """The first cell of a column that is not empty."""
        return next((row.cells[header] for row in self.rows if row.cells[header]), "")


def read_table(data: bytes, *, known: Known = lambda header: False, sheet: str = "") -> Table:
    """`known` helps to find the header row among titles, and the sheet to read if `sheet` names none."""
    if data.startswith(OLD_OFFICE):
        raise InvalidInput("this is an old or password-locked Office file; save it as .xlsx or CSV")
    if is_zip(data):
        return _from_workbook(read_sheets(data), known, sheet)
    text = storable_text(decode(data))
    if hint := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text):
        return _table(list(_lines(text[hint.end() :], hint[1], first_row=0)), known)
    delimiter = max(_DELIMITERS, key=lambda one: _merit(_sample(text, one), known))
    return _table(list(_lines(text, delimiter)), known)


def _from_workbook(sheets: dict[str, list[Line]], known: Known, name: str) -> Table:
    sheets = {title: lines for title, lines in sheets.items() if lines}
    if name not in sheets:
        name = max(sheets, key=lambda title: _merit(sheets[title][:_SAMPLE], known), default="")
    table = _table(sheets.get(name, []), known)
    others = [f'the sheet "{title}" was not read, only "{name}"' for title in sheets if title != name]
    return replace(table, notes=table.notes + others, sheet=name, sheets=list(sheets))


def sheet_place(row: int, line: int) -> str:
    """A line's number is given only where a spreadsheet shows the same one."""
    return f"line {line}" if row in (0, line) else f"row {row}"


def _lines(text: str, delimiter: str, first_row: int = 1) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    start, row = 1, first_row
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                typed = [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]
                yield Line(start, typed, row=row)
            start, row = reader.line_num + 1, row + 1
    except csv.Error:
        cause = 'a quoted cell is not closed where it should be; write a quote inside a cell twice ("")'
        raise InvalidInput(f"{sheet_place(row, start)}: {cause}") from None


def _sample(text: str, delimiter: str) -> list[Line]:
    lines: list[Line] = []
    with suppress(InvalidInput):
        lines.extend(islice(_lines(text, delimiter), _SAMPLE))
    return lines


def _filled(line: Line) -> int:
    return sum(bool(cell.strip()) for cell in line.cells)


def _recognised(line: Line, known: Known) -> int:
    return sum(known(cell.strip()) for cell in line.cells if len(cell) < 100)


def _header_place(lines: list[Line], known: Known) -> int:
    """The first line that is about as wide as the table, unless a later one is plainly the header."""
    sample = lines[:_SAMPLE]
    best = max(sample, key=lambda line: _recognised(line, known))
    if _recognised(best, known) >= 2 or (best is sample[0] and _recognised(best, known)):
        return sample.index(best)
    widest = max(map(_filled, sample))
    return next(place for place, line in enumerate(sample) if _filled(line) > widest / 2)


def _merit(lines: list[Line], known: Known) -> tuple[int, int, int]:
    """How much like a table these lines are."""
    if not lines:
        return -1, 0, 0
    header, *rows = lines[_header_place(lines, known) :]
    width = _filled(header)
    even = sum(len(row.cells) == len(header.cells) or _filled(row) == width for row in rows)
    return _recognised(header, known), even if width > 1 else 0, width


def _table(lines: list[Line], known: Known) -> Table:
    if not lines:
        raise InvalidInput("the file is empty")
    place = _header_place(lines, known)
    header, body = lines[place], lines[place + 1 :]
    body = [line for line in body if line.cells != header.cells and not _is_rule(line)]
    if _filled(header) > MAX_COLUMNS:
        raise InvalidInput(f"line {header.number}: the header has more than {MAX_COLUMNS} columns")
    names = _names(header, body)
    notes = [f"line {line.number} is above the header, and was not read" for line in lines[:place]]
    return Table(
        list(names.values()), [_row(line, names, len(header.cells)) for line in body], notes, line=header.number
    )


def _is_rule(line: Line) -> bool:
    """What a Markdown table has under its header."""
    return all(re.fullmatch(r"\s*(:?-{3,}:?)?\s*", cell) for cell in line.cells) and not line.error


def _names(header: Line, body: list[Line]) -> dict[int, str]:
    """A name of its own for each column that has a header or holds something."""
    names: dict[int, str] = {}
    used = {place for line in body for place, cell in enumerate(line.cells) if cell.strip()}
    for place, cell in enumerate(header.cells):
        name = " ".join(cell.split())
        if name or place in used:
            name = name or f"Column {place + 1}"
            spellings = (name if n == 1 else f"{name} ({n})" for n in count(1))
            names[place] = next(one for one in spellings if one not in names.values())
    return names


def _row(line: Line, names: dict[int, str], width: int) -> Row:
    cells = {name: line.cells[place].strip() if place < len(line.cells) else "" for place, name in names.items()}
    spills = any(cell.strip() for cell in line.cells[width:])
    too_many = "it has more cells than the header; name the column, or put quotes round a cell that holds the separator"
    return Row(line.number, cells, line.error or (too_many if spills else ""), line.row)


def write_csv(rows: Iterable[Iterable[Json]]) -> str:
    """The first row is the header. It starts with a byte-order mark, without which Excel misreads UTF-8.

    Text that starts like a formula gets an apostrophe before it, which `read_table` takes off again.
    """
    stream = io.StringIO()
    # Every cell is quoted, or a spreadsheet that splits at semicolons could find a formula in the middle of one.
    csv.writer(stream, quoting=csv.QUOTE_ALL).writerows(map(_cell, row) for row in rows)
    return "\ufeff" + stream.getvalue()


def _cell(value: Json) -> str:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return "" if value is None else as_text(value)
