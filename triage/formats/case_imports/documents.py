"""JSON and YAML values, each handed to the reader of its dialect."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple, TypeAlias

from triage.core.values import Json, JsonObject
from triage.formats.case_files.cells import key_of
from triage.formats.case_imports import adk, deepeval, keyed_rows, personas, promptfoo
from triage.formats.case_imports.reading import (
    MAX_CASES,
    Choices,
    ImportedCase,
    ImportReading,
    Source,
    check_case_count,
)
from triage.formats.case_imports.shapes import without
from triage.formats.files.decoding import Record

_WRAPPERS = ("cases", "goldens", "test_cases", "tasks", "items")
#: A row or an ADK set may have a list of its own by one of these names.
_WEAK_WRAPPERS = ("examples", "events", "data", "rows", "tests")

#: Reads the records of one dialect that follow one another.
Reader: TypeAlias = Callable[[list[Record], Source], list[ImportedCase]]


class Dialect(NamedTuple):
    fits: Callable[[JsonObject], bool]
    read: Reader


def _keys(value: Json) -> set[str]:
    return set(map(key_of, value)) if isinstance(value, dict) else set()


def _each(read: Callable[[int, JsonObject, Source], list[ImportedCase]]) -> Reader:
    """For a dialect whose records stand alone, so that a slip costs only its own."""

    def read_all(records: list[Record], source: Source) -> list[ImportedCase]:
        drafts = []
        for record in records:
            failed = ImportedCase(record.line)
            with failed.collecting():
                drafts += read(record.line, record.value, source)
            if failed.problems:
                drafts.append(failed)
        return drafts

    return read_all


def _is_adk_set(value: JsonObject) -> bool:
    keys = _keys(value)
    return adk.is_set(keys) and not keys & {"input", "expect"}


def _unreadable(records: list[Record], source: Source) -> list[ImportedCase]:
    return [ImportedCase(record.line, problems=[record.error or "a case should be an object"]) for record in records]


#: The first that fits reads a record. The last is Golden's own.
DIALECTS = (
    Dialect(promptfoo.is_config, _each(promptfoo.read_config)),
    Dialect(promptfoo.is_test, _each(promptfoo.read_test)),
    Dialect(_is_adk_set, _each(lambda line, value, _: adk.read_set(line, value))),
    Dialect(
        lambda value: adk.is_old_turn(_keys(value)),
        lambda records, _: adk.read_old_turns([(record.line, record.value) for record in records]),
    ),
    Dialect(keyed_rows.is_surely_a_row, keyed_rows.read_records),
    Dialect(
        lambda value: personas.is_persona(_keys(value)),
        _each(lambda line, value, _: [personas.read_persona(line, value)]),
    ),
    Dialect(
        lambda value: deepeval.is_golden(_keys(value)),
        _each(lambda line, value, _: [deepeval.read_golden(line, value)]),
    ),
    Dialect(keyed_rows.is_row, keyed_rows.read_records),
    Dialect(lambda value: True, _each(lambda line, value, _: [ImportedCase(line, value)])),
)


def read_documents(records: Iterable[Record], notes: list[str], source: Source | None = None) -> list[ImportedCase]:
    source = source or Source(Choices(), ImportReading(notes=notes))
    items = list(islice((item for record in records for item in _unwrapped(record, notes)), MAX_CASES + 1))
    check_case_count(len(items))
    drafts = []
    for read, group in groupby(items, lambda item: _reader_of(item, source)):
        drafts += read(list(group), source)
    return drafts


def _reader_of(record: Record, source: Source) -> Reader:
    if record.error or not isinstance(record.value, dict):
        return _unreadable
    if any(source.choices.columns.get(key) == "input" for key in record.value if key != "input"):
        return keyed_rows.read_records
    return next(dialect.read for dialect in DIALECTS if dialect.fits(record.value))


def _unwrapped(record: Record, notes: list[str]) -> Iterator[Record]:
    """The cases of a list, of an object that holds a list, or of an answer from our own API."""
    value = record.value
    if isinstance(value, dict) and not _keys(value) & {"input", "expect"} and not promptfoo.is_config(value):
        if wrapper := _wrapper_in(value):
            notes += [f'"{key}", beside "{wrapper}", was not read' for key in without(value, [wrapper])]
            value = value[wrapper]
        elif isinstance(value.get("case"), dict):
            value = value["case"]
    if isinstance(value, list):
        yield from (one for item in value for one in _unwrapped(Record(record.line, item), notes))
    else:
        yield record._replace(value=value)


def _wrapper_in(value: JsonObject) -> str | None:
    stands_alone = _is_adk_set(value) or keyed_rows.is_row(value)
    names = _WRAPPERS if stands_alone else _WRAPPERS + _WEAK_WRAPPERS
    return next((key for key in value if key_of(key) in names and isinstance(value[key], list)), None)
