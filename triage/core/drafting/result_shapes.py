"""The shape of a tool's results, with none of their values."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from triage.core.values import Json, JsonObject, is_number

#: "keyed" is an object whose keys are ids or dates. They belong to one record, so they are no part of the shape.
ShapeKind: TypeAlias = Literal["text", "number", "yes_no", "fields", "list", "keyed"]

_ID_LIKE = re.compile(r"\d.*\d|@")


@dataclass(frozen=True)
class Shape:
    kind: ShapeKind
    fields: dict[str, "Shape"] = field(default_factory=dict)
    #: What a list or a keyed object holds.
    item: "Shape | None" = None


def shape_of(results: Sequence[Json]) -> Shape:
    """The commonest shape of these results. Text, if there are none."""
    kinds = Counter(_kind(result) for result in results if result not in (None, {}))
    kind: ShapeKind = kinds.most_common(1)[0][0] if kinds else "text"
    alike = [result for result in results if result is not None and _kind(result) == kind]
    if kind == "list":
        return Shape(kind, item=shape_of([item for result in alike for item in result]))
    if kind == "keyed":
        return Shape(kind, item=shape_of([item for result in alike for item in result.values()]))
    if kind == "fields":
        names = dict.fromkeys(name for result in alike for name in result)
        return Shape(kind, {name: shape_of([result.get(name) for result in alike]) for name in names})
    return Shape(kind)


def _kind(value: Json) -> ShapeKind:
    if isinstance(value, dict):
        return "keyed" if _is_keyed(value) else "fields"
    if isinstance(value, list):
        return "list"
    if isinstance(value, bool):
        return "yes_no"
    return "number" if is_number(value) else "text"


def _is_keyed(value: JsonObject) -> bool:
    if any(isinstance(item, dict) and key in item.values() for key, item in value.items()):
        return True
    return bool(value) and all(_ID_LIKE.search(key) for key in value)
