"""Any JSON value without JSON: its kind is chosen from a list, and its fields and items are rows."""

from collections.abc import Iterable
from dataclasses import dataclass

from triage.core.cases.sentences import show
from triage.core.errors import InvalidInput
from triage.core.values import MISSING, Json, JsonObject, dumps, is_number
from triage.formats.case_files.yaml_text import dump_yaml, load_yaml
from triage.forms.editor.controls import Choice, Control, Posted, Text, read_number
from triage.forms.editor.groups import ControlGroup, RowKind, Rows

#: A value with more plain values than this is shown as an outline, which stays quick to load and to scan.
_MOST_ROWS = 24
#: So is one nested deeper than this. Each level of rows is drawn inside the last, on Python's stack.
_DEEPEST_ROWS = 6

_KINDS = {
    "text": "Text",
    "number": "Number",
    "yes": "Yes",
    "no": "No",
    "nothing": "Nothing",
    "fields": "Fields",
    "items": "List",
    "outline": "Outline",
}
_CONSTANTS = {"yes": True, "no": False, "nothing": None}
_PART_OF_KIND = {"text": "text", "number": "text", "outline": "text", "fields": "fields", "items": "items"}


def distinct(pairs: Iterable[tuple[str, Json]]) -> JsonObject:
    found: JsonObject = {}
    for name, value in pairs:
        if name in found:
            raise InvalidInput(f"{show(name)} is given twice, and only one could count")
        found[name] = value
    return found


def _fits_in_rows(value: Json, most: int) -> bool:
    """An empty list or object takes a row, as a plain value does."""
    level, rows = [value], 0
    for _ in range(_DEEPEST_ROWS + 1):
        inner: list[Json] = []
        for item in level:
            if item and isinstance(item, dict | list):
                inner += item.values() if isinstance(item, dict) else item
            else:
                rows += 1
        if rows + len(inner) > most:
            return False
        if not inner:
            return True
        level = inner
    return False


@dataclass(frozen=True)
class Fields(Rows):
    """An object, as rows of a name and a value."""

    def context(self, name: str, value: Json) -> dict[str, Json]:
        pairs = [] if value is MISSING else [{"key": key, "value": item} for key, item in value.items()]
        return super().context(name, pairs)

    def read(self, posted: Posted, name: str) -> Json:
        return distinct((row["key"], row["value"]) for row in super().read(posted, name))


@dataclass(frozen=True)
class Value(ControlGroup):
    layout: str = "controls.html#value"
    most_rows: int = _MOST_ROWS
    on_one_line: bool = False

    def split(self, value: Json) -> JsonObject:
        if isinstance(value, dict | list) and not _fits_in_rows(value, self.most_rows):
            return {"kind": "outline", "text": dumps(value) if self.on_one_line else dump_yaml(value)}
        if isinstance(value, dict | list):
            kind = "fields" if isinstance(value, dict) else "items"
            return {"kind": kind, kind: value}
        if isinstance(value, str) or is_number(value):
            return (
                {"kind": "text", "text": value} if isinstance(value, str) else {"kind": "number", "text": dumps(value)}
            )
        return {"kind": next(kind for kind, constant in _CONSTANTS.items() if constant is value)}

    def wanted(self, key: str, read: JsonObject) -> bool:
        return key == "kind" or key == _PART_OF_KIND.get(read["kind"])

    def join(self, parts: JsonObject) -> Json:
        if (kind := parts["kind"]) in _CONSTANTS:
            return _CONSTANTS[kind]
        if kind in ("number", "outline"):
            return (read_number if kind == "number" else load_yaml)(parts["text"])
        return parts[_PART_OF_KIND[kind]]

    def read(self, posted: Posted, name: str) -> Json:
        posted.filled += posted.text(f"{name}.kind") in _CONSTANTS
        return super().read(posted, name)


@dataclass(frozen=True)
class Field(ControlGroup):
    """A name and its value. A name that the form offered is left out until it is given one."""

    layout: str = "controls.html#pair"

    def read(self, posted: Posted, name: str) -> Json:
        key = posted.text(f"{name}.key")
        posted.filled -= bool(key.strip()) and key == posted.text(f"{name}.offered")
        field = super().read(posted, name)
        if not key.strip() and name.rpartition(".")[2].startswith("n"):
            raise InvalidInput("name the field")
        return field


_parts: dict[str, Control] = {
    "kind": Choice("Kind of value", _KINDS),
    "text": Text("Value", lines=True, placeholder="Value"),
}
VALUE = Value("", _parts)
#: An argument stays in rows for as long as a page can bear it.
ARGUMENT_VALUE = Value("", _parts, most_rows=200)
FIELD = RowKind("field", Field("", {"key": Text("Name", placeholder="Name"), "value": VALUE}))
ITEM = RowKind("item", VALUE)
# Added last, since a value holds values.
_parts |= {"fields": Fields("", {"Add a field": FIELD}), "items": Rows("", {"Add an item": ITEM})}
#: On one line, since only an input can offer what sessions returned.
ANSWER_VALUE = Value(
    "",
    _parts
    | {
        "kind": Choice("Kind of value", _KINDS, rare=("outline",)),
        "text": Text("Value", suggest="answer-values", placeholder="Value"),
    },
    most_rows=200,
    on_one_line=True,
)
