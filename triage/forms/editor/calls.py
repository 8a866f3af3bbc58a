"""Call patterns in the form: a tool, conditions on its arguments, and its outcome."""

from collections.abc import Iterator
from dataclasses import dataclass

from triage.core.cases.sentences import show
from triage.core.errors import InvalidInput
from triage.core.values import Json, JsonObject
from triage.forms.editor.controls import Choice, Number, Posted, Text
from triage.forms.editor.groups import ControlGroup, RowKind, Rows
from triage.forms.editor.values import ITEM, VALUE, distinct

TOOL = Text("Tool", suggest="tools", placeholder="Tool")
ARGUMENT = Text("Argument", suggest="arguments", placeholder="Argument")

_TESTS = {
    "equals": "equals",
    "contains": "contains",
    "one_of": "is one of",
    "min": "is at least",
    "max": "is at most",
    "regex": "matches the regex",
    "given": "is given",
    "absent": "is left out",
    "args": "equals (only these)",
    "no_args": "(no arguments)",
    # For a name with no dots this is `contains` by another spelling.
    "args_contain": "holds",
}
_PART_OF_TEST = dict.fromkeys(_TESTS, "value") | {"one_of": "choices", "given": "", "absent": "", "no_args": ""}


@dataclass(frozen=True)
class Condition(ControlGroup):
    def wanted(self, key: str, read: JsonObject) -> bool:
        return key in ("path", "test") or key == _PART_OF_TEST[read["test"]]

    def read(self, posted: Posted, name: str) -> Json:
        posted.filled += posted.text(f"{name}.test") == "no_args"
        return super().read(posted, name)


_CONDITION = Condition(
    "",
    {
        "path": ARGUMENT,
        "test": Choice("Condition", _TESTS, rare=("args_contain",)),
        "value": VALUE,
        "choices": Rows("", {"Add a choice": ITEM}),
    },
    "calls.html#condition",
)
_CONDITIONS = Rows("", {"Add an argument": RowKind("condition", _CONDITION)})


def _rows_of(pattern: JsonObject) -> Iterator[JsonObject]:
    if pattern.get("args") == {}:
        yield {"test": "no_args"}
    for test in ("args", "args_contain"):
        yield from ({"path": path, "test": test, "value": value} for path, value in pattern.get(test, {}).items())
    for path, matcher in pattern.get("args_match", {}).items():
        for test, value in matcher.items():
            said = {"test": "given" if value else "absent"} if test == "present" else {"test": test}
            yield {"path": path} | said | ({} if test == "present" else {_PART_OF_TEST[test]: value})


def _limits_of(rows: list[JsonObject]) -> JsonObject:
    tests = {row["test"] for row in rows}
    if {"args", "no_args"} <= tests:
        raise InvalidInput("a call cannot have both no arguments and exact ones")
    plain = {
        test: distinct((r["path"], r["value"]) for r in rows if r["test"] == test) for test in ("args", "args_contain")
    }
    limits = {"args_contain": plain["args_contain"], "args_match": _matchers_of(rows)}
    return limits | ({"args": plain["args"]} if tests & {"args", "no_args"} else {})


def _matchers_of(rows: list[JsonObject]) -> JsonObject:
    matchers: JsonObject = {}
    for row in (row for row in rows if row["test"] not in ("args", "args_contain", "no_args")):
        part = _PART_OF_TEST[row["test"]]
        key, value = (row["test"], row[part]) if part else ("present", row["test"] == "given")
        if not row["path"].strip():
            raise InvalidInput("name the argument")
        if value is None and key not in ("equals", "contains"):
            raise InvalidInput(f"{show(row['path'])} {_TESTS[key]} needs a value")
        if key in matchers.setdefault(row["path"], {}):
            raise InvalidInput(f"{show(row['path'])} has the same condition twice, and only one could count")
        matchers[row["path"]][key] = value
    return matchers


@dataclass(frozen=True)
class CallPattern(ControlGroup):
    layout: str = "calls.html#pattern"

    def split(self, value: Json) -> JsonObject:
        pattern = {"tool": value} if isinstance(value, str) else value
        return {**pattern, "conditions": list(_rows_of(pattern))}

    def join(self, parts: JsonObject) -> Json:
        return _limits_of(parts.pop("conditions")) | parts


def call_pattern(label: str, outcomes: dict[bool | None, str]) -> CallPattern:
    return CallPattern(label, {"tool": TOOL, "succeeds": Choice("Outcome", outcomes), "conditions": _CONDITIONS})


@dataclass(frozen=True)
class FixturePattern(CallPattern):
    def split(self, value: Json) -> JsonObject:
        answer = "error" if "error" in value else "result"
        return super().split(value) | {"answer": answer, "value": value[answer]}

    def join(self, parts: JsonObject) -> Json:
        answer = {parts.pop("answer"): parts.pop("value")}
        return super().join(parts) | answer


@dataclass(frozen=True)
class Steps(Rows):
    def kind_of(self, item: Json) -> RowKind:
        return ANY_ORDER if "any_order" in item else REQUIRED


_REQUIRED_CALL = call_pattern("", {None: "whether or not it works", True: "and it succeeds", False: "and it fails"})
REQUIRED = RowKind("required", _REQUIRED_CALL, {"succeeds": True})
ANY_ORDER = RowKind(
    "any_order",
    ControlGroup("", {"any_order": Rows("", {"Add a call to the group": REQUIRED})}, "calls.html#any_order"),
)
_ATTEMPTS: dict[bool | None, str] = {None: "even if it fails", True: "if it succeeds", False: "if it fails"}
BANNED = RowKind("banned", call_pattern("", _ATTEMPTS))
ONLY_AFTER = RowKind(
    "only_after",
    ControlGroup(
        "",
        {
            "then": call_pattern("May call", _ATTEMPTS),
            "first": call_pattern("Only after", {None: "did not fail", True: "succeeded", False: "failed"}),
        },
        "calls.html#only_after",
    ),
)
FIXTURE = RowKind(
    "fixture",
    FixturePattern(
        "",
        {
            "tool": TOOL,
            "answer": Choice("Answer", {"result": "answers", "error": "fails with"}),
            "value": VALUE,
            "conditions": _CONDITIONS,
            "times": Number("How many times", placeholder="Every time"),
        },
        "calls.html#fixture",
    ),
    {"result": ""},
)
