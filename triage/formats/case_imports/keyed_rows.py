"""JSON objects whose keys are a sheet's headers, or a dataset's. They are read as the rows of that sheet would be."""

from dataclasses import replace

from triage.core.cases.case import CaseSpec
from triage.core.cases.expect import Expect
from triage.core.values import JsonObject
from triage.formats.case_files.cells import key_of
from triage.formats.case_files.csv_export import HOLDERS
from triage.formats.case_imports import envelopes
from triage.formats.case_imports.columns import field_for
from triage.formats.case_imports.datasets import dataset_of
from triage.formats.case_imports.reading import ImportedCase, Source
from triage.formats.case_imports.rows import read_rows
from triage.formats.files.decoding import Record
from triage.formats.files.tables import Row, Table

ORIGIN = "JSON rows"

#: Names of checks that other dialects have too, and read in their own way.
_SHARED = ("expected_tools", "expected_tool_use")


def is_row(value: JsonObject) -> bool:
    """Whether it says what the user says, and has a key that only a sheet would have."""
    if not any(map(envelopes.holds_input, value)):
        return False
    if "input" not in map(key_of, value):
        return True
    return "expect" not in value and any(field_for(key) and key_of(key) not in CaseSpec.key_names() for key in value)


def is_surely_a_row(value: JsonObject) -> bool:
    """Whether it has what a persona record or a DeepEval golden cannot, though it shares their other keys."""
    if "expect" in value or not any(map(envelopes.holds_input, value)):
        return False
    for key, item in value.items():
        field = field_for(key)
        if field in (envelopes.INPUT, envelopes.REPLY) and isinstance(item, dict):
            return True
        if HOLDERS.get(field) == "expect" and key_of(key) not in (*Expect.key_names(), *_SHARED):
            return True
    return dataset_of(value) is not None


def read_records(records: list[Record], source: Source) -> list[ImportedCase]:
    """Records with the same keys make one table, so a slip in a key costs only those that have it."""
    tables: dict[tuple[str, ...], list[Row]] = {}
    for place, record in enumerate(records):
        cells = {key: envelopes.cell_of(item) for key, item in record.value.items()}
        # Many records may start on one line, so until they are read each goes by its place.
        tables.setdefault(tuple(sorted(cells)), []).append(Row(place, cells, values=record.value))
    drafts = []
    for rows in tables.values():
        found = read_rows(Table(list(rows[0].cells), rows, line=-1), ORIGIN, source.choices, source.reading)
        if found and found[0].line == -1:
            found = [replace(found[0], line=row.line) for row in rows]
        drafts += found
    drafts.sort(key=lambda draft: draft.line)
    for draft in drafts:
        draft.line, draft.columns = records[draft.line].line, None
    return drafts
