"""Persona records: `case_id`, `profile_facts`, `task`, `response` and `criteria`."""

from triage.core.errors import InvalidInput
from triage.core.values import JsonObject
from triage.formats.case_files import cells
from triage.formats.case_imports.reading import ImportedCase
from triage.formats.case_imports.shapes import criteria_of, fields_of

ORIGIN = "persona records"

_RENAMED = {"case_id": "id", "task": "input", "response": "reference_response"}


def is_persona(keys: set[str]) -> bool:
    return ("task" in keys and "input" not in keys) or {"case_id", "criteria"} <= keys


def read_persona(line: int, value: JsonObject) -> ImportedCase:
    record = fields_of(value, "a record", (*_RENAMED, "criteria"))
    data = {(key if _RENAMED.get(key) in record else _RENAMED.get(key, key)): item for key, item in record.items()}
    if isinstance(data.get("provenance"), str):
        data["provenance"] = cells.provenance(data["provenance"]) if data["provenance"].strip() else None
    if "criteria" in data:
        expect = fields_of(data.get("expect"), '"expect"')
        if "criteria" in expect:
            raise InvalidInput('"criteria" is given both in "expect" and beside it')
        data["expect"] = expect | {"criteria": criteria_of(data.pop("criteria"))}
    return ImportedCase(line, data, ORIGIN)
