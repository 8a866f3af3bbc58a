"""The rows of a table, or the cards of a document, as cases."""

import re

from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.core.values import Json
from triage.formats.case_files import cells
from triage.formats.case_files.cells import key_of
from triage.formats.case_files.csv_export import FIELDS, HOLDERS
from triage.formats.case_imports import datasets, deepeval, envelopes
from triage.formats.case_imports.columns import KEEP, LISTS, SKIP, map_columns, slip_in
from triage.formats.case_imports.reading import Choices, Column, ImportedCase, ImportReading
from triage.formats.case_imports.shapes import criteria_of, expected_call
from triage.formats.files.tables import Row, Table

_SEVERITY_AND_WHY = re.compile(r"(?i)(critical|high|medium|low)\s*(?:\((.+)\)|[:,–—]\s*(.+)|- (.+))", re.DOTALL)
_PHRASE_CHECKS = ("final_contains", "any_reply_contains", "forbidden")
_HOW_TO_MAP = 'correct it, or map it to a field or to "keep"'


def read_rows(table: Table, origin: str, choices: Choices, reading: ImportReading) -> list[ImportedCase]:
    # A table that says where its cases came from is our own export, and is taken as it stands.
    is_ours = {"id", "title", "severity", "provenance"} <= set(table.headers)
    is_deepeval = deepeval.is_sheet([key_of(header) for header in table.headers])
    dataset = datasets.dataset_of(table.headers)
    inner: dict[str, str] = {}
    if dataset:
        table = dataset.in_use(table)
    if not is_ours:
        table, inner = envelopes.opened(table, choices.columns)
    columns = _columns(table, inner, {**(dataset.targets(table) if dataset else {}), **choices.columns})
    reading.columns |= {column.header: column for column in columns}
    reading.notes += table.notes
    if problems := _problems(columns, is_deepeval):
        return [ImportedCase(table.line, problems=problems)]
    reading.notes += [
        _fate(c) for c in columns if c.target in (KEEP, SKIP) and c.sample and not _is_read(c, is_deepeval)
    ]
    if is_ours:
        origin = ""
    elif is_deepeval:
        origin = deepeval.ORIGIN
    elif dataset:
        origin = dataset.origin
    fields = frozenset(column.target for column in columns) - {KEEP, SKIP}
    drafts = [_draft(row, columns, origin, inner) for row in table.rows]
    for draft in drafts:
        draft.columns = fields
    return drafts


def _columns(table: Table, inner: dict[str, str], chosen: dict[str, str]) -> list[Column]:
    """`inner` has the columns that were opened out of another, each with what it would fill."""
    samples = {name: shorten(table.sample(name)) for name in table.headers}
    outer = {name: sample for name, sample in samples.items() if name not in inner}
    found = {column.header: column for column in map_columns(outer, chosen)}
    for name, target in inner.items():
        # Several may fill one field, since each row's object has keys of its own.
        [found[name]] = map_columns({name: samples[name]}, {name: chosen.get(name) or target or KEEP})
        if not target and not chosen.get(name):
            found[name] = Column(name, "", samples[name], slip_in(envelopes.key_in(name)))
    return [found[name] for name in table.headers]


def _problems(columns: list[Column], is_deepeval: bool) -> list[str]:
    problems = [f'"{column.header}" {column.problem}; {_HOW_TO_MAP}' for column in columns if column.problem]
    if (
        problems
        or is_deepeval
        or any(column.target in ("input", "title", "trajectory", "house_rule") for column in columns)
    ):
        return problems
    found = shorten(", ".join(column.header for column in columns), 120)
    return [f'no column holds what the user says; name one "input", or map one to it (found: {found})']


def _is_read(column: Column, is_deepeval: bool) -> bool:
    return is_deepeval and column.target == KEEP and key_of(column.header) in ("turns", "expected_outcome")


def _fate(column: Column) -> str:
    fate = "is left out" if column.target == SKIP else "is kept in metadata, where it checks nothing"
    return f'"{column.header}" {fate}'


def _draft(row: Row, columns: list[Column], origin: str, inner: dict[str, str]) -> ImportedCase:
    given_id = next((row.cells[column.header] for column in columns if column.target == "id"), "")
    draft = ImportedCase(row.line, origin=origin, row=row.number, given_id=shorten(given_id, 100))
    if row.error:
        draft.problems.append(row.error)
        return draft
    expected_tools = []
    for column in columns:
        if (cell := row.cells[column.header]) and column.target != SKIP:
            with draft.collecting(column.header):
                if origin == deepeval.ORIGIN and _is_expected_tools(column):
                    expected_tools += cells.calls(cell)
                    _note_placeholders(draft, column, cell, cells.calls(cell))
                elif column.target == KEEP:
                    draft.keep({column.header: row.values.get(column.header, cell)})
                elif column.header in inner:
                    _fill_from_inside(draft, column, cell, row.values.get(column.header, cell))
                elif column.target == "input" and isinstance(row.values.get(column.header), list):
                    _put(draft, "input", row.values[column.header])
                else:
                    _fill(draft, column, cell)
    filled = {column.target for column in columns if row.cells[column.header]}
    said = next((column.header for column in columns if column.target == "input"), "")
    if not said and any(column.target == "house_rule" for column in columns):
        said = "What the user says"
    if said and origin and not filled & {"input", "title"} and not draft.data.get("house_rule"):
        draft.problems.append(f"{said} is empty, so this is not a case; fill it in or take the row out")
    if origin and draft.data.get("reference_response"):
        draft.notes.append(deepeval.REPLY_NOTE)
    if origin == deepeval.ORIGIN:
        with draft.collecting():
            _as_golden(draft, {key_of(header): cell for header, cell in row.cells.items()}, expected_tools)
    return draft


def _is_expected_tools(column: Column) -> bool:
    """DeepEval's own column is in any order. One of ours beside it, such as "Must call", keeps its order."""
    return column.target == "tool_calls" and key_of(column.header) == "expected_tools"


def _fill_from_inside(draft: ImportedCase, column: Column, cell: str, value: Json) -> None:
    """From one key of an input or an expected output."""
    if column.target == "entry_state":
        state = draft.data.setdefault("entry_state", {})
        state[envelopes.key_in(column.header)] = value
        draft.notes.append(f'"{column.header}" is given to the agent as entry state, and not as the user\'s words')
    elif column.target == "input" and isinstance(value, list):
        _put(draft, "input", value)
    else:
        _fill(draft, column, cell)


def _fill(draft: ImportedCase, column: Column, cell: str) -> None:
    name = column.target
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
    if isinstance(item, dict) and isinstance(item.get("function"), dict):
        item = item["function"]
    return expected_call(item)[0] if isinstance(item, dict) and item.keys() & {"name", "tool_name"} else item


def _as_golden(draft: ImportedCase, row: dict[str, str], expected_tools: list[Json]) -> None:
    if expected_tools and "tool_calls" in draft.data.get("expect", {}):
        raise InvalidInput('"tool_calls" is given in two columns')
    deepeval.expect_tools(draft, expected_tools)
    if "scenario" in row and "input" not in draft.data:
        turns = cells.structure(row["turns"]) if row.get("turns") else None
        deepeval.add_conversation(draft, row | {"turns": turns})
    if (outcome := row.get("expected_outcome")) and cells.is_placeholder(outcome):
        draft.notes.append(f'"{outcome}" under "expected_outcome" was left out')
    elif criteria := deepeval.outcome_criteria(row):
        _put(draft, "criteria", criteria)
