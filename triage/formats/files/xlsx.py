"""The sheets of an Excel workbook, as lines of text."""

import io
import re
import warnings
from collections.abc import Iterator
from datetime import date, datetime, time
from typing import Any, NamedTuple

from triage.core.errors import InvalidInput, TooLarge
from triage.core.values import as_text, storable_text
from triage.formats.files.archives import unzip

_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]+(\d{1,7})"')
_HAS_FORMULA = re.compile(rb"[<:]f[\s/>]")
MAX_CELLS = 2_000_000
_NEAR_COLUMNS = 26
#: Real workbooks pack under one XML element into a byte. A small file with millions would take minutes to read.
_FREE_ELEMENTS, _ELEMENTS_A_BYTE = 50_000, 2


class Line(NamedTuple):
    number: int
    cells: list[str]
    #: Why its cells cannot be trusted.
    error: str = ""
    #: As a spreadsheet numbers it. In a CSV file, cells of several lines put `number` ahead of this.
    row: int = 0


class _Room:
    """How many more cells a workbook's lines may have, counting the empty ones before each line's last."""

    def __init__(self) -> None:
        self._left = MAX_CELLS

    def take(self, cells: int) -> None:
        self._left -= cells
        if self._left < 0:
            raise TooLarge(f"The workbook's tables have more than {MAX_CELLS:,} cells. Split it.")


def read_sheets(data: bytes) -> dict[str, list[Line]]:
    """Every visible sheet, by name."""
    from openpyxl import load_workbook

    parts, room = unzip(data), _Room()
    xml_parts = [part for name, part in parts.items() if not name.startswith("xl/media/")]
    elements = sum(part.count(b"<") - part.count(b"</") for part in xml_parts)
    if elements > _FREE_ELEMENTS + _ELEMENTS_A_BYTE * len(data):
        raise TooLarge("The workbook holds far more cells than its size suggests. Copy the table into a new one.")
    try:
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            shown: list[Any] = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            found = {}
            for sheet in shown:
                xml = parts[sheet._worksheet_path]
                found[sheet.title] = _unmerged(list(_lines(sheet, xml, room)), xml, room)
            return found
    except TooLarge:
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged part makes its parsers raise
        raise InvalidInput("this is not a workbook that can be read; save it as .xlsx or CSV") from error


def _rows(sheet: Any, xml: bytes, *, formulas: bool) -> Iterator[tuple[int, list[dict[str, Any]]]]:
    """The cells that the file has. openpyxl's own rows are padded, to 16,384 cells if column XFD has a style."""
    from openpyxl.worksheet._reader import WorkSheetParser

    book = sheet.parent
    dates = {"epoch": book.epoch, "date_formats": book._date_formats, "timedelta_formats": book._timedelta_formats}
    yield from WorkSheetParser(io.BytesIO(xml), sheet._shared_strings, data_only=not formulas, **dates).parse()


def _lines(sheet: Any, xml: bytes, room: _Room) -> Iterator[Line]:
    from openpyxl.cell.read_only import ReadOnlyCell

    formulas = set()
    if _HAS_FORMULA.search(xml):
        for number, row in _rows(sheet, xml, formulas=True):
            formulas |= {(number, cell["column"]) for cell in row if cell["data_type"] == "f"}
    for number, row in _rows(sheet, xml, formulas=False):
        filled, faults = {}, []
        for found in row:
            is_formula = (number, found["column"]) in formulas
            if found["value"] is not None or is_formula:
                cell = ReadOnlyCell(sheet, **found)
                faults.append(_fault(cell, is_formula))
                filled[cell.column] = storable_text(_text(cell))
        fault = next(filter(None, faults), "")
        width = max((column for column, text in filled.items() if text), default=0)
        if fault or width:
            # An empty cell near the table may be a header that was left blank.
            width = max([width, *(found["column"] for found in row if found["column"] <= _NEAR_COLUMNS)])
            room.take(width)
            texts = [""] * width
            for column, text in filled.items():
                if text:
                    texts[column - 1] = text
            yield Line(number, texts, fault, number)


def _fault(cell: Any, is_formula: bool) -> str:
    if cell.data_type == "e":
        return f"cell {cell.coordinate} shows the error {cell.value}"
    if is_formula and cell.value is None and cell.data_type != "str":
        return f"cell {cell.coordinate} is a formula with no saved value; open the workbook and save it again"
    if isinstance(cell.value, float) and abs(cell.value) >= 1e15:
        return f"cell {cell.coordinate} is a number too long for Excel to keep; format it as text and type it again"
    return ""


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, date | time):
        return value.isoformat()
    if type(value) is int and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, int | float):
        return as_text(value)
    return "" if value is None else re.sub(r"(_x000D_|\r)\n?", "\n", str(value))


def _unmerged(lines: list[Line], xml: bytes, room: _Room) -> list[Line]:
    """A cell merged down over several rows belongs to each of them."""
    from openpyxl.utils import column_index_from_string

    places = {line.number: place for place, line in enumerate(lines)}
    for letters, top, bottom in _MERGED.findall(xml):
        column, first = column_index_from_string(letters.decode()) - 1, places.get(int(top))
        if first is None or column >= len(lines[first].cells):
            continue
        for line in lines[first + 1 : first + 1 + int(bottom) - int(top)]:
            room.take(max(1, column + 1 - len(line.cells)))
            if line.number <= int(bottom):
                line.cells.extend([""] * (column + 1 - len(line.cells)))
                line.cells[column] = lines[first].cells[column]
    return lines
