"""The sheets of an Excel workbook, as lines of text."""

import io
import re
import warnings
from collections.abc import Iterator
from datetime import date, datetime, time
from typing import Any, NamedTuple

from triage.core.errors import InvalidInput
from triage.core.values import as_text, storable_text
from triage.formats.files.archives import unzip

_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]+(\d{1,7})"')
_MAX_ROWS = 1_048_576


class Line(NamedTuple):
    number: int
    cells: list[str]
    #: Why its cells cannot be trusted.
    error: str = ""
    #: As a spreadsheet numbers it. In a CSV file, cells of several lines put `number` ahead of this.
    row: int = 0


def read_sheets(data: bytes) -> dict[str, list[Line]]:
    """Every visible sheet, by name."""
    from openpyxl import load_workbook

    parts = unzip(data)
    try:
        with warnings.catch_warnings(action="ignore"):
            values, formulas = (load_workbook(io.BytesIO(data), read_only=True, data_only=d) for d in (True, False))
            shown: list[Any] = [sheet for sheet in values.worksheets if sheet.sheet_state == "visible"]
            return {s.title: _unmerged(list(_lines(s, formulas[s.title])), parts[s._worksheet_path]) for s in shown}
    except Exception as error:  # openpyxl lets through whatever a damaged part makes its parsers raise
        raise InvalidInput("this is not a workbook that can be read; save it as .xlsx or CSV") from error


def _lines(values: Any, formulas: Any) -> Iterator[Line]:
    values.reset_dimensions()
    formulas.reset_dimensions()
    for number, cells, sources in zip(range(1, _MAX_ROWS + 1), values.rows, formulas.rows, strict=False):
        texts = [storable_text(_text(cell)) for cell in cells]
        fault = next(filter(None, map(_fault, cells, sources)), "")
        if fault or any(texts):
            yield Line(number, texts, fault, number)


def _fault(cell: Any, source: Any) -> str:
    if cell.data_type == "e":
        return f"cell {cell.coordinate} shows the error {cell.value}"
    if source.data_type == "f" and cell.value is None and cell.data_type != "str":
        return f"cell {source.coordinate} is a formula with no saved value; open the workbook and save it again"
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


def _unmerged(lines: list[Line], xml: bytes) -> list[Line]:
    """A cell merged down over several rows belongs to each of them."""
    from openpyxl.utils import column_index_from_string

    places = {line.number: place for place, line in enumerate(lines)}
    for letters, top, bottom in _MERGED.findall(xml):
        column, first = column_index_from_string(letters.decode()) - 1, places.get(int(top))
        if first is None or column >= len(lines[first].cells):
            continue
        for line in lines[first + 1 : first + 1 + int(bottom) - int(top)]:
            if line.number <= int(bottom):
                line.cells.extend([""] * (column + 1 - len(line.cells)))
                line.cells[column] = lines[first].cells[column]
    return lines
