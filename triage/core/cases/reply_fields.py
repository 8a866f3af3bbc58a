"""The commonest JSON Schema for a reply, an object with typed fields, as a list that a person can read and edit."""

from collections.abc import Sequence
from typing import NamedTuple

from triage.core.values import JsonObject

KINDS = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "yes or no",
    "array": "a list",
    "object": "a group of fields",
    "any": "anything",
}


class ReplyField(NamedTuple):
    name: str
    kind: str
    required: bool


def schema_of(fields: Sequence[ReplyField]) -> JsonObject:
    schema: JsonObject = {"type": "object"}
    if fields:
        schema["properties"] = {one.name: {} if one.kind == "any" else {"type": one.kind} for one in fields}
    if required := [one.name for one in fields if one.required]:
        schema["required"] = required
    return schema


def fields_of(schema: JsonObject) -> list[ReplyField] | None:
    """None for a schema that says more than such a list can."""
    properties, required = schema.get("properties", {}), schema.get("required", [])
    if not isinstance(properties, dict) or not isinstance(required, list):
        return None
    fields = []
    for name, part in properties.items():
        kind = part.get("type", "any") if isinstance(part, dict) else None
        if not isinstance(kind, str) or kind not in KINDS or not name.strip():
            return None
        fields.append(ReplyField(name, kind, name in required))
    return fields if schema_of(fields) == schema else None
