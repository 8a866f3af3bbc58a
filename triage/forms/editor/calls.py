"""Call patterns in the form: a tool, conditions on its arguments, and its outcome."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from triage.core.cases.fixtures import PLAIN_SUCCESS
from triage.core.errors import InvalidInput
from triage.core.quality.impossible_args import argument_types
from triage.core.quality.typed_values import tool_name_slip, value_slips
from triage.core.values import MISSING, Json, JsonObject, digest
from triage.forms.editor.controls import Carried, Choice, Number, Posted, SpellingMark, Text
from triage.forms.editor.groups import ControlGroup, OptionalRow, RowKind, Rows
from triage.forms.editor.matchers import (
    TESTS,
    AnswerField,
    MatcherRow,
    Matchers,
    field_condition,
    matcher_rows,
    matchers_of,
)
from triage.forms.editor.values import ARGUMENT_VALUE, ITEM, VALUE, distinct


@dataclass(frozen=True)
class ToolName(Text):
    """Refuses a sentence, unless the case had it already: any case can be opened and saved."""

    suggest: str = "tools"
    placeholder: str = "Tool"

    @property
    def template(self) -> str:
        return "editor/controls.html#text"

    def context(self, name: str, value: Json) -> dict[str, Json]:
        context = super().context(name, value)
        if value is not MISSING and tool_name_slip(value, {}):
            context["was"] = json.dumps(value)
        return context

    def read(self, posted: Posted, name: str) -> Json:
        tool = super().read(posted, name)
        if posted.text(f"{name}~was") != json.dumps(tool) and (slip := tool_name_slip(tool, posted.catalogue)):
            raise InvalidInput(slip)
        return tool


TOOL = ToolName("Tool")
ARGUMENT = Text("Argument", suggest="arguments", placeholder="Argument")

_TESTS = TESTS | {
    "args": "equals (only these)",
    "no_args": "(no arguments)",
    # For a name with no dots this is `contains` by another spelling.
    "args_contain": "holds",
}


def _mark(tool: str, row: JsonObject) -> str:
    return digest([tool, row])[:12]


def _type_slips(row: JsonObject, types: dict[str, str]) -> Iterator[str]:
    test = row["test"]
    if test in ("min", "max") and row["value"] is not None:
        yield from value_slips({"the limit": "number"}, "the limit", row["value"])
    elif test == "one_of":
        for choice in row["choices"]:
            yield from value_slips(types, row["path"], choice)
    elif test in ("equals", "args", "contains", "args_contain"):
        yield from value_slips(types, row["path"], row["value"], loosely=test in ("contains", "args_contain"))


@dataclass(frozen=True)
class Condition(MatcherRow):
    """Refuses a value of the wrong type, unless the case had it already: a real agent may have sent just that."""

    def read(self, posted: Posted, name: str) -> Json:
        posted.filled += posted.text(f"{name}.test") == "no_args"
        row = super().read(posted, name)
        pattern = name.rpartition(".conditions.")[0]
        tool = posted.text(f"{pattern}.tool").strip()
        if not row["path"] or _mark(tool, row) in posted.text(f"{pattern}.drawn"):
            return row
        types = argument_types(posted.catalogue[tool]) if tool in posted.catalogue else {}
        if slip := next(_type_slips(row, types), None):
            raise InvalidInput(slip)
        return row


_CONDITION = Condition(
    "",
    {
        "path": ARGUMENT,
        "test": Choice("Condition", _TESTS, rare=("args_contain",)),
        "value": ARGUMENT_VALUE,
        "choices": Rows("", {"Add a choice": ITEM}),
    },
)
_CONDITIONS = Rows("", {"Add an argument": RowKind("condition", _CONDITION)})
#: `drawn` marks the conditions that the form was drawn with.
_CALL_PARTS = {"tool": TOOL, "conditions": _CONDITIONS, "drawn": Carried("")}


def _rows_of(pattern: JsonObject) -> Iterator[JsonObject]:
    if pattern.get("args") == {}:
        yield {"test": "no_args"}
    for test in ("args", "args_contain"):
        yield from ({"path": path, "test": test, "value": value} for path, value in pattern.get(test, {}).items())
    yield from matcher_rows(pattern.get("args_match", {}))


def _limits_of(rows: list[JsonObject]) -> JsonObject:
    tests = {row["test"] for row in rows}
    if {"args", "no_args"} <= tests:
        raise InvalidInput("a call cannot have both no arguments and exact ones")
    plain = {
        test: distinct((r["path"], r["value"]) for r in rows if r["test"] == test) for test in ("args", "args_contain")
    }
    matched = [row for row in rows if row["test"] in TESTS]
    if not all(row["path"].strip() for row in matched):
        raise InvalidInput("name the argument")
    limits = {"args_contain": plain["args_contain"], "args_match": matchers_of(matched)}
    return limits | ({"args": plain["args"]} if tests & {"args", "no_args"} else {})


@dataclass(frozen=True)
class CallPattern(ControlGroup):
    layout: str = "calls.html#pattern"

    def split(self, value: Json) -> JsonObject:
        pattern = {"tool": value} if isinstance(value, str) else value
        rows = list(_rows_of(pattern))
        drawn = [_mark(pattern["tool"], row) for row in rows]
        return {**pattern, "conditions": rows, "drawn": drawn or MISSING}

    def join(self, parts: JsonObject) -> Json:
        parts.pop("drawn", None)
        return _limits_of(parts.pop("conditions")) | parts

    def among_parts(self, path: list[str]) -> list[str]:
        return ["conditions", *path[1:]] if path and path[0] in ("args", "args_contain", "args_match") else path


_WHEN = ControlGroup(
    "Only when",
    {
        "tool": ToolName("Look-up", placeholder="Look-up"),
        "same": Rows("", {"For the same…": RowKind("same", ARGUMENT)}),
        "result_match": Matchers("", {"Add a field": field_condition("answer_field", AnswerField("Field"))}),
    },
    "calls.html#when",
)
_ONLY_WHEN = OptionalRow("", {"Only when a look-up says…": RowKind("when", _WHEN)})


def call_pattern(label: str, outcomes: dict[bool | None, str]) -> CallPattern:
    return CallPattern(label, _CALL_PARTS | {"succeeds": Choice("Outcome", outcomes), "when": _ONLY_WHEN})


@dataclass(frozen=True)
class AwaitedCall(CallPattern):
    """Only a call that succeeds counts, whether or not the file says so."""

    def join(self, parts: JsonObject) -> Json:
        return super().join(parts) | {"succeeds": parts["succeeds"] or None}


@dataclass(frozen=True)
class AwaitedCalls(ControlGroup):
    """A fixture's `after` or `until`: one pattern, or a list of them."""

    layout: str = "calls.html#awaited"

    def split(self, value: Json) -> JsonObject:
        if isinstance(value, list):
            return {"calls": value, "listed": len(value) == 1}
        return {"calls": [value]}

    def join(self, parts: JsonObject) -> Json:
        if len(parts["calls"]) == 1 and not parts["listed"]:
            return parts["calls"][0]
        return parts["calls"] or None

    def among_parts(self, path: list[str]) -> list[str]:
        return ["calls", *path] if path and path[0].isdecimal() else ["calls", "0", *path]


def _awaited_calls(label: str, hint: str) -> AwaitedCalls:
    return AwaitedCalls("", {"calls": Rows(label, {"Add a call": _AWAITED}, hint=hint), "listed": SpellingMark("")})


_AWAITED = RowKind("awaited", AwaitedCall("", _CALL_PARTS | {"succeeds": SpellingMark("")}))


@dataclass(frozen=True)
class FixturePattern(CallPattern):
    """A plain success is shown as fields to fill in. It stays one until any is."""

    def split(self, value: Json) -> JsonObject:
        answer = "error" if "error" in value else "result"
        plain = value.get("result") == PLAIN_SUCCESS
        return super().split(value) | {"answer": answer, "value": {} if plain else value[answer], "plain": plain}

    def join(self, parts: JsonObject) -> Json:
        answer, value = parts.pop("answer"), parts.pop("value")
        if parts.pop("plain") and answer == "result" and value in ({}, [], ""):
            value = PLAIN_SUCCESS
        return super().join(parts) | {answer: value}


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
MAY_CALL = call_pattern("May call", _ATTEMPTS)
ONLY_AFTER = RowKind(
    "only_after",
    ControlGroup(
        "",
        {
            "then": MAY_CALL,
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
            **_CALL_PARTS,
            "answer": Choice("Answer", {"result": "answers", "error": "fails with"}),
            "value": VALUE,
            "plain": SpellingMark(""),
            "times": Number("How many times", placeholder="Every time"),
            "after": _awaited_calls("Only after", "Each of these must have succeeded in the trial."),
            "until": _awaited_calls("Only until", "Once one of these succeeds, the answer is out of date."),
            "origin": Carried(""),
        },
        "calls.html#fixture",
    ),
    {"result": {}},
)
