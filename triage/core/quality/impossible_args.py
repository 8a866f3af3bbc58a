"""A tool's arguments as its JSON Schema describes them, and conditions that no valid call can meet."""

from collections.abc import Iterator

from triage.core.cases.catalogue import ToolSpec
from triage.core.cases.json_schemas import UnusableSchema
from triage.core.cases.patterns import Matcher, Pattern
from triage.core.cases.reply_fields import KINDS
from triage.core.cases.sentences import show
from triage.core.schema import nearest
from triage.core.values import MISSING, Json, JsonObject, at_path, is_number

_MAX_DEPTH = 4


def schema_branches(tool: ToolSpec, schema: Json, depth: int = 0) -> list[JsonObject]:
    """The plain schemas that one stands for. Only references inside the tool's own schema are followed."""
    if not isinstance(schema, dict) or depth > _MAX_DEPTH:
        return [{}]
    inner = [one for key in ("anyOf", "oneOf", "allOf") if isinstance(schema.get(key), list) for one in schema[key]]
    if "$ref" in schema:
        inner.append(at_path(tool.schema, str(schema["$ref"]).removeprefix("#/").replace("/", ".")))
    own = [schema] if not inner or "properties" in schema else []
    return own + [branch for one in inner for branch in schema_branches(tool, one, depth + 1)]


def schema_children(tool: ToolSpec, schema: Json) -> dict[str, JsonObject]:
    """What is inside a value, by name. A list's item is "0"."""
    found: dict[str, list[Json]] = {}
    for branch in schema_branches(tool, schema):
        named = branch["properties"] if isinstance(branch.get("properties"), dict) else {}
        for name, part in (named | ({"0": branch["items"]} if isinstance(branch.get("items"), dict) else {})).items():
            found.setdefault(name, []).append(part)
    return {name: {"anyOf": parts} for name, parts in found.items()}


def schema_types(tool: ToolSpec, schema: Json) -> list[str]:
    kinds = [branch.get("type", "any") for branch in schema_branches(tool, schema)]
    return [str(one) for kind in kinds for one in (kind if isinstance(kind, list) else [kind]) if one != "null"]


def argument_types(tool: ToolSpec, limit: int = 200) -> dict[str, str]:
    """Each argument's dotted path and JSON type, outer ones first. The type is "any" if it has several."""
    queue, found = list(schema_children(tool, tool.schema).items()), {}
    for path, schema in queue:
        kinds = set(schema_types(tool, schema))
        found[path] = kinds.pop() if len(kinds) == 1 else "any"
        if path.count(".") < _MAX_DEPTH and len(queue) < limit:
            queue += [(f"{path}.{name}", part) for name, part in schema_children(tool, schema).items()]
    return found


def _is_open(tool: ToolSpec, schema: Json) -> bool:
    """Whether the schema allows for names that it does not list."""
    branches = [branch for branch in schema_branches(tool, schema) if branch.get("type") != "null"]
    return any(
        branch.get("additionalProperties")
        or branch.get("patternProperties")
        or not (branch.get("properties") or branch.get("items") or branch.get("additionalProperties") is False)
        for branch in branches
        if branch.get("type") not in ("string", "number", "integer", "boolean")
    )


def _schema_at(tool: ToolSpec, path: str) -> JsonObject | None:
    """None if there is no such argument."""
    schema = tool.schema
    for part in [path] if path in schema_children(tool, schema) else path.split("."):
        children = schema_children(tool, schema)
        name = "0" if part.isdecimal() and part not in children else part
        if name not in children:
            return {} if _is_open(tool, schema) else None
        schema = children[name]
    return schema


def unknown_argument(tool: ToolSpec, path: str) -> str | None:
    if _schema_at(tool, path) is not None:
        return None
    meant = nearest(path, argument_types(tool), 0.5)
    return f"{tool.name} has no argument {show(path)}" + (f" (did you mean {show(meant)}?)" if meant else "")


def misfits(pattern: Pattern, tool: ToolSpec) -> Iterator[str]:
    """Why no call that suits the tool's schema can fit the pattern."""
    try:
        if pattern.args is not None and (fault := tool.fault_in(pattern.args)):
            yield f"those exact arguments do not suit {tool.name} ({fault})"
    except UnusableSchema:
        return
    for path in dict.fromkeys([*pattern.args_contain, *pattern.args_match]):
        if fault := unknown_argument(tool, path):
            yield fault
        elif path in pattern.args_match and (fault := _unmeetable(tool, path, pattern.args_match[path])):
            yield f"the {path} of {tool.name} {fault}"


def _unmeetable(tool: ToolSpec, path: str, matcher: Matcher) -> str | None:
    schema = _schema_at(tool, path) or {}
    kinds, branches = schema_types(tool, schema), schema_branches(tool, schema)
    choices = [matcher.equals] if matcher.equals is not MISSING else matcher.one_of
    if choices and not any(tool.accepts(schema, choice) for choice in choices):
        return f"is never {' or '.join(map(show, choices))}{_what_it_is(branches, kinds)}"
    if matcher.regex is not None and not {"string", "any"} & set(kinds):
        return "is not text, so no pattern matches it"
    if (matcher.min, matcher.max) != (None, None) and not {"string", "any", "number", "integer"} & set(kinds):
        return "is not a number"
    return "is never in that range" if all(_out_of_range(matcher, branch) for branch in branches) else None


def _out_of_range(matcher: Matcher, branch: JsonObject) -> bool:
    gaps: list[tuple[Json, Json]] = [(branch.get("maximum"), matcher.min), (matcher.max, branch.get("minimum"))]
    return any(is_number(high) and is_number(low) and high < low for high, low in gaps)


def _what_it_is(branches: list[JsonObject], kinds: list[str]) -> str:
    listed = [one for branch in branches if isinstance(branch.get("enum"), list) for one in branch["enum"]]
    words = [*map(show, listed[:8])] or [KINDS[kind] for kind in dict.fromkeys(kinds) if kind in KINDS]
    return f": it is {' or '.join(words)}" if words else ""
