"""Checks on the shape of another tool's JSON, and the parts that several formats share."""

from collections.abc import Collection

from triage.core.errors import InvalidInput
from triage.core.naming import first_free, suggest_id
from triage.core.schema import nearest
from triage.core.values import Json, JsonObject
from triage.formats.case_files.cells import key_of, word
from triage.formats.files.decoding import parsed
from triage.formats.files.fields import first_of

_NAME = ("name", "tool_name", "tool")
_ARGS = ("args", "input_parameters", "tool_input", "input", "arguments", "parameters")
_OUTPUT = ("output", "mock_tool_output")
_BESIDE_THE_POINT = ("id", "type", "description", "reasoning", "partial_args", "will_continue")


def fields_of(value: Json, name: str, known: Collection[str] = ()) -> JsonObject:
    """An object's values, by keys in snake case. A near miss of a `known` key is an error."""
    if not isinstance(value, dict | None):
        raise InvalidInput(f"{name} should be an object")
    data = {key_of(key) or key: item for key, item in (value or {}).items() if item is not None}
    for key in data:
        if key not in known and (meant := nearest(key, known, 0.85)):
            raise InvalidInput(f'unknown key "{key}" in {name} (did you mean "{meant}"?)')
    return data


def list_of(value: Json, name: str) -> list[Json]:
    if not isinstance(value, list | None):
        raise InvalidInput(f'"{name}" should be a list')
    return value or []


def without(data: JsonObject, keys: Collection[str]) -> JsonObject:
    return {key: value for key, value in data.items() if key not in keys}


def expected_call(item: Json) -> tuple[JsonObject, Json]:
    """Another tool's expected call as a pattern, and what the tool answers, if that is given."""
    call = {"name": item} if isinstance(item, str) else fields_of(item, "an expected call")
    valid = _NAME + _ARGS + _OUTPUT + _BESIDE_THE_POINT
    if unknown := list(without(call, valid)):
        raise InvalidInput(f'unknown key "{unknown[0]}" in a call (did you mean "{nearest(unknown[0], valid)}"?)')
    if not isinstance(name := first_of(call, *_NAME), str):
        raise InvalidInput("an expected call has no tool name")
    args = parsed(first_of(call, *_ARGS))
    return {"tool": name} | ({} if args is None else {"args": args}), first_of(call, *_OUTPUT)


def fixtures_of(answered: list[tuple[JsonObject, Json]]) -> list[JsonObject]:
    """A call that is made again gets its answers in turn."""
    calls = [(pattern, result) for pattern, result in answered if result is not None]
    again = [any(later == pattern for later, _ in calls[place + 1 :]) for place, (pattern, _) in enumerate(calls)]
    return [p | {"result": r} | ({"times": 1} if once else {}) for (p, r), once in zip(calls, again, strict=True)]


def criteria_of(items: Json) -> Json:
    """Criteria with both an id and a text, each made from the other where it is missing."""
    if not isinstance(items, list):
        return items
    done: list[Json] = []
    for item in items:
        taken = [one.get("id") for one in done if isinstance(one, dict)]
        done.append(_criterion(item, taken) if isinstance(item, str | dict) else item)
    return done


def _criterion(item: str | JsonObject, taken: list[Json]) -> JsonObject:
    if isinstance(item, str):
        item = {"id" if "_" in item and " " not in item else "text": item}
    item = dict(item)
    if "text" not in item and isinstance(item.get("id"), str):
        item["text"] = key_of(item["id"]).replace("_", " ").capitalize()
    if "id" not in item and isinstance(item.get("text"), str):
        item["id"] = first_free(suggest_id(item["text"], "criterion"), taken)
    if isinstance(item.get("expected"), str):
        item["expected"] = word(item["expected"])
    return item
