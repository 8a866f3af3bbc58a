"""The type of each of a tool's arguments, from its schema or else from a value that was seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from triage.core.cases.catalogue import ToolSpec
from triage.core.quality.impossible_args import schema_branches, schema_children, schema_types
from triage.core.values import Json, is_number

ShapeKind: TypeAlias = Literal["text", "number", "integer", "choice", "list", "group"]

#: A schema may refer to itself.
_MAX_DEPTH = 5
_TYPES_OF_VALUES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


@dataclass(frozen=True)
class Shape:
    kind: ShapeKind
    choices: Sequence[Json] = ()
    #: A group's fields by name. A list's item is "0".
    parts: Mapping[str, "Shape"] = field(default_factory=dict)

    def at(self, path: str) -> "Shape | None":
        if path in self.parts:
            return self.parts[path]
        name, _, rest = path.partition(".")
        part = self.parts.get("0" if self.kind == "list" else name)
        return part.at(rest) if part and rest else part


def shape_of(tool: ToolSpec, examples: Sequence[Json] = ()) -> Shape:
    """All its arguments, as a group. `examples` are the arguments of real calls to it."""
    return _group(tool, tool.schema, examples, 0)


def shape_of_value(value: Json) -> Shape:
    return _shape(ToolSpec(""), {}, [value], 0)


def _shape(tool: ToolSpec, schema: Json, examples: Sequence[Json], depth: int) -> Shape:
    if choices := _choices(tool, schema):
        return Shape("choice", choices)
    kind = _likeliest_type(schema_types(tool, schema), examples)
    if kind == "boolean":
        return Shape("choice", (True, False))
    if kind in ("number", "integer"):
        return Shape("number" if kind == "number" else "integer")
    if kind not in ("array", "object"):
        return Shape("text")
    if depth >= _MAX_DEPTH:
        return Shape("group")
    if kind == "object":
        return _group(tool, schema, examples, depth)
    items = [item for example in examples if isinstance(example, list) for item in example]
    return Shape("list", parts={"0": _shape(tool, schema_children(tool, schema).get("0", {}), items, depth + 1)})


def _group(tool: ToolSpec, schema: Json, examples: Sequence[Json], depth: int) -> Shape:
    objects = [example for example in examples if isinstance(example, dict)]
    schemas = schema_children(tool, schema) or {name: {} for example in objects for name in example}
    parts = {}
    for name, part in schemas.items():
        if name.strip():
            parts[name] = _shape(tool, part, [example[name] for example in objects if name in example], depth + 1)
    return Shape("group", parts=parts)


def _choices(tool: ToolSpec, schema: Json) -> list[Json]:
    """Nothing, unless the schema lists every value that it allows."""
    choices = []
    for branch in schema_branches(tool, schema):
        if isinstance(branch.get("enum"), list):
            choices += branch["enum"]
        elif "const" in branch:
            choices.append(branch["const"])
        elif branch.get("type") != "null":
            return []
    return [choice for choice in choices if isinstance(choice, str | bool) or is_number(choice)]


def _likeliest_type(allowed: Sequence[str], examples: Sequence[Json]) -> str:
    named = [kind for kind in allowed if kind != "any"]
    for example in examples:
        seen = _TYPES_OF_VALUES.get(type(example))
        if seen and (seen in named or not named):
            return seen
    if "number" in named:
        return "number"
    return named[0] if named else "string"
