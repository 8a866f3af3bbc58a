"""The fields that tools' real answers have, and their usual values, for a person to pick from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from triage.core.transcript import Call
from triage.core.values import Json, as_text

_MOST_FIELDS = 100
_MOST_VALUES = 15
_LONGEST_VALUE = 60
_DEEPEST = 4
_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


class AnswerField(NamedTuple):
    #: Empty for an answer that is one plain value.
    path: str
    type: str
    #: As they would be typed, the commonest first.
    values: list[str]


def fields_answered(calls: Iterable[Call]) -> dict[str, list[AnswerField]]:
    """By tool, the commonest first. That leaves out the keys that are some record's id."""
    seen: dict[str, dict[str, list[Json]]] = defaultdict(lambda: defaultdict(list))
    for call in calls:
        if call.failed is False:
            for path, value in _paths(call.result, ()):
                seen[call.tool][path].append(value)
    fields = {}
    for tool, values in seen.items():
        paths = sorted(values, key=lambda path: (-len(values[path]), path.count(".")))
        fields[tool] = [_field(path, values[path]) for path in paths[:_MOST_FIELDS]]
    return fields


def _paths(value: Json, place: tuple[str, ...]) -> Iterator[tuple[str, Json]]:
    """A list's first item stands for them all."""
    if isinstance(value, dict):
        inside = list(value.items())
    elif isinstance(value, list):
        inside = [("0", item) for item in value[:1]]
    else:
        inside = []
    if not isinstance(value, dict) and (place or not isinstance(value, list)):
        yield ".".join(place), value
    if len(place) < _DEEPEST:
        for name, item in inside:
            yield from _paths(item, (*place, name))


def _field(path: str, values: list[Json]) -> AnswerField:
    types = {_TYPES[type(value)] for value in values if value is not None}
    texts: Counter[str] = Counter()
    for value in values:
        if _TYPES.get(type(value)) in ("string", "number"):
            text = as_text(value)
            if 0 < len(text) <= _LONGEST_VALUE and text.isprintable():
                texts[text] += 1
    usual = [text for text, _ in texts.most_common(_MOST_VALUES)]
    return AnswerField(path, types.pop() if len(types) == 1 else "any", usual)
