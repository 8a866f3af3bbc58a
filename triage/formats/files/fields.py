"""Reaching into other people's JSON, where a field may be missing, null, or of another kind."""

from triage.core.values import Json, JsonObject, as_number
from triage.formats.files.decoding import parsed


def first_of(data: JsonObject, *keys: str) -> Json:
    """The value of the first of `keys` that has one."""
    for key in keys:
        if (value := data.get(key)) is not None:
            return value
    return None


def objects(value: Json) -> list[JsonObject]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def object_of(value: Json) -> JsonObject:
    """An object, which exports often hold as JSON text."""
    return found if isinstance(found := parsed(value), dict) else {}


def present(attributes: JsonObject) -> JsonObject:
    return {key: value for key, value in attributes.items() if value is not None and value != ""}


def figure_of(data: JsonObject, *keys: str) -> float | None:
    """A count or a cost. One that is no number, or is negative, was not reported."""
    value = first_of(data, *keys)
    number = value if value is None or type(value) is int else as_number(value)
    return float(number) if number is not None and 0 <= number < 10**15 else None
