"""The rows of a table, or the cards of a document, as cases."""

import re

from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.core.values import Json
from triage.formats.case_files import cells
from triage.formats.case_files.cells import key_of
from triage.formats.case_files.csv_export import FIELDS, HOLDERS
from triage.formats.case_imports import deepeval
from triage.formats.case_imports.columns import KEEP, LISTS, SKIP, map_columns
from triage.formats.case_imports.reading import Choices, Column, ImportedCase, ImportReading
from triage.formats.case_imports.shapes import criteria_of, expected_call
from triage.formats.files.tables import Row, Table

_SEVERITY_AND_WHY = re.compile(r"(?i)(critical|high|medium|low)\s*(?:\((.+)\)|[:,–—]\s*(.+)|- (.+))", re.DOTALL)
_PHRASE_CHECKS = ("final_contains", "any_reply_contains", "forbidden")
_HOW_TO_MAP = 'correct it, or map it to a field or to "keep"'


def read_rows(table: Table, origin: str, choices: Choices, reading: ImportReading) -> list[ImportedCase]:
    samples = {name: next((row.cells[name] for row in table.rows if row.cells[name]), "") for name in table.headers}
    columns = map_columns({name: shorten(sample) for name, sample in samples.items()}, choices.columns)
    reading.columns |= {column.header: column for column in columns}
    reading.notes += table.notes
    is_deepeval = deepeval.is_sheet([key_of(header) for header in table.headers])
    if problems := _problems(columns, is_deepeval):
        return [ImportedCase(table.line, problems=problems)]
    reading.notes += [
        _fate(c) for c in columns if c.target in (KEEP, SKIP) and c.sample and not _is_read(c, is_deepeval)
    ]
    # A table that says where its cases came from is our own export, and is taken as it stands.
    is_ours = {"id", "title", "severity", "provenance"} <= set(table.headers)
    origin = "" if is_ours else deepeval.ORIGIN if is_deepeval else origin
    return [_draft(row, columns, origin) for row in table.rows]


def _problems(columns: list[Column], is_deepeval: bool) -> list[str]:
    problems = [f'"{column.header}" {column.problem}; {_HOW_TO_MAP}' for column in columns if column.problem]
    if problems or is_deepeval or any(column.target in ("input", "title", "trajectory") for column in columns):
        return problems
    found = shorten(", ".join(column.header for column in columns), 120)
    return [f'no column holds what the user says; name one "input", or map one to it (found: {found})']


def _is_read(column: Column, is_deepeval: bool) -> bool:
    return is_deepeval and column.target == KEEP and key_of(column.header) in ("turns", "expected_outcome")


def _fate(column: Column) -> str:
    fate = "is left out" if column.target == SKIP else "is kept in metadata, where it checks nothing"
    return f'"{column.header}" {fate}'


def _draft(row: Row, columns: list[Column], origin: str) -> ImportedCase:
    if row.error:
        return ImportedCase(row.line, problems=[row.error])
    draft, expected_tools = ImportedCase(row.line, origin=origin), []
    has_title = any(row.cells[column.header] for column in columns if column.target == "title")
    for column in columns:
        if (cell := row.cells[column.header]) and column.target != SKIP:
            with draft.collecting(column.header):
                if origin == deepeval.ORIGIN and _is_expected_tools(column):
                    expected_tools += cells.calls(cell)
                    _note_placeholders(draft, column, cell, cells.calls(cell))
                else:
                    _fill(draft, column, cell)
        elif column.target == "input" and origin and not has_title:
            draft.problems.append(f"{column.header} is empty, so this is not a case; fill it in or take the row out")
    if origin == deepeval.ORIGIN:
        with draft.collecting():
            _as_golden(draft, {key_of(header): cell for header, cell in row.cells.items()}, expected_tools)
    return draft


def _is_expected_tools(column: Column) -> bool:
    """DeepEval's own column is in any order. One of ours beside it, such as "Must call", keeps its order."""
    return column.target == "tool_calls" and key_of(column.header) == "expected_tools"


def _fill(draft: ImportedCase, column: Column, cell: str) -> None:
    name = column.target
    if name == KEEP:
        return draft.keep({column.header: cell})
    if name == "severity" and (match := _SEVERITY_AND_WHY.fullmatch(cell)):
        cell = match[1]
        draft.keep({"severity_reason": next(filter(None, match.groups()[1:]))})
    if key_of(column.header) == "task" and name == "input":
        draft.notes.append("the task is sent as the user's message; reword it if it only describes one")
    value = FIELDS[name].read(cell)
    if cell == "[]":
        return _put(draft, name, value)
    _note_placeholders(draft, column, cell, value)
    if value in (None, []) and cells.is_placeholder(cell):
        return None
    if name in _PHRASE_CHECKS and value[1:] and "," in cell and not re.search(r'[\n\["“]', cell):
        draft.notes.append(f'"{column.header}" was split at its commas; to keep a phrase whole, write ["a, b"]')
    return _put(draft, name, value)


def _note_placeholders(draft: ImportedCase, column: Column, cell: str, value: Json) -> None:
    left_out = []
    if value in (None, []) and cells.is_placeholder(cell):
        left_out = [cell]
    elif FIELDS[column.target].read in (cells.calls, cells.flag_or_calls) and isinstance(value, list):
        left_out = cells.placeholders_among_calls(cell)
    for text in left_out:
        draft.notes.append(f'"{text}" under "{column.header}" was left out; if it is meant, write it as JSON')


def _put(draft: ImportedCase, name: str, value: Json) -> None:
    if name == "metadata":
        return draft.keep(value)
    if name == "expect":
        if not isinstance(value, dict):
            raise InvalidInput("should be an object")
        for key, item in value.items():
            _set(draft.data.setdefault("expect", {}), key, item)
        return None
    holder = draft.data.setdefault(HOLDERS[name], {}) if name in HOLDERS else draft.data
    _set(holder, name, value)
    if name == "criteria":
        holder[name] = criteria_of(holder[name])
    elif name in ("tool_calls", "tools_called"):
        holder[name] = [_our_pattern(item) for item in holder[name]]
    return None


def _set(holder: dict[str, Json], name: str, value: Json) -> None:
    if name in holder and not (name in LISTS and isinstance(value, list) and isinstance(holder[name], list)):
        raise InvalidInput(f'"{name}" is given in two columns')
    holder[name] = holder[name] + value if name in holder else value


def _our_pattern(item: Json) -> Json:
    return expected_call(item)[0] if isinstance(item, dict) and item.keys() & {"name", "tool_name"} else item


def _as_golden(draft: ImportedCase, row: dict[str, str], expected_tools: list[Json]) -> None:
    if expected_tools and "tool_calls" in draft.data.get("expect", {}):
        raise InvalidInput('"tool_calls" is given in two columns')
    deepeval.expect_tools(draft, expected_tools)
    if draft.data.get("reference_response"):
        draft.notes.append(deepeval.REPLY_NOTE)
    if "scenario" in row and "input" not in draft.data:
        turns = cells.structure(row["turns"]) if row.get("turns") else None
        deepeval.add_conversation(draft, row | {"turns": turns})
    if (outcome := row.get("expected_outcome")) and cells.is_placeholder(outcome):
        draft.notes.append(f'"{outcome}" under "expected_outcome" was left out')
    elif criteria := deepeval.outcome_criteria(row):
        _put(draft, "criteria", criteria)
