"""JSON and YAML values, each handed to the reader of its shape."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from triage.core.values import Json
from triage.formats.case_files.cells import key_of
from triage.formats.case_imports import adk, deepeval, personas
from triage.formats.case_imports.reading import ImportedCase
from triage.formats.case_imports.shapes import without
from triage.formats.files.decoding import Record

_WRAPPERS = ("cases", "goldens", "test_cases", "tasks", "items")


def _keys(value: Json) -> set[str]:
    return set(map(key_of, value)) if isinstance(value, dict) else set()


def read_documents(records: Iterable[Record], notes: list[str]) -> list[ImportedCase]:
    drafts = []
    items = [item for record in records for item in _unwrapped(record, notes)]
    for is_conversation, group in groupby(items, lambda item: adk.is_old_turn(_keys(item.value))):
        if is_conversation:
            drafts += adk.read_old_turns([(item.line, item.value) for item in group])
        else:
            drafts += [draft for item in group for draft in _read(item)]
    return drafts


def _unwrapped(record: Record, notes: list[str]) -> Iterator[Record]:
    """The cases of a list, of an object that holds a list, or of an answer from our own API."""
    value = record.value
    if isinstance(value, dict) and not _keys(value) & {"input", "expect"}:
        if wrapper := next((key for key in value if key_of(key) in _WRAPPERS and isinstance(value[key], list)), None):
            notes += [f'"{key}", beside "{wrapper}", was not read' for key in without(value, [wrapper])]
            value = value[wrapper]
        elif isinstance(value.get("case"), dict):
            value = value["case"]
    if isinstance(value, list):
        yield from (one for item in value for one in _unwrapped(Record(record.line, item), notes))
    else:
        yield record._replace(value=value)


def _read(record: Record) -> list[ImportedCase]:
    line, value, keys = record.line, record.value, _keys(record.value)
    if record.error or not isinstance(value, dict):
        return [ImportedCase(line, problems=[record.error or "a case should be an object"])]
    failed = ImportedCase(line)
    with failed.collecting():
        if adk.is_set(keys) and not keys & {"input", "expect"}:
            return adk.read_set(line, value)
        if personas.is_persona(keys):
            return [personas.read_persona(line, value)]
        return [deepeval.read_golden(line, value) if deepeval.is_golden(keys) else ImportedCase(line, value)]
    return [failed]
