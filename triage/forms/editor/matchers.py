"""Matchers in the form: rows of a path, a test and a value, for arguments, a look-up's answer or the agent's state."""

from collections.abc import Iterator
from dataclasses import dataclass

from triage.core.cases.sentences import show
from triage.core.errors import InvalidInput
from triage.core.values import MISSING, Json, JsonObject
from triage.forms.editor.controls import Choice, Control, Posted, Text
from triage.forms.editor.groups import ControlGroup, RowKind, Rows
from triage.forms.editor.values import ANSWER_VALUE

TESTS = {
    "equals": "equals",
    "contains": "contains",
    "one_of": "is one of",
    "min": "is at least",
    "max": "is at most",
    "regex": "matches the regex",
    "given": "is given",
    "absent": "is left out",
}
#: What stands in the form for the empty path. The suggestions offer it by the same words.
WHOLE_ANSWER = "(the whole answer)"


def part_of(test: str) -> str:
    """Which part of a row holds what the test compares with, if it compares."""
    return {"one_of": "choices", "given": "", "absent": "", "no_args": ""}.get(test, "value")


def matcher_rows(matchers: JsonObject) -> Iterator[JsonObject]:
    for path, matcher in matchers.items():
        for test, value in matcher.items():
            if test == "present":
                yield {"path": path, "test": "given" if value else "absent"}
            else:
                yield {"path": path, "test": test, part_of(test): value}


def matchers_of(rows: list[JsonObject]) -> JsonObject:
    matchers: JsonObject = {}
    for row in rows:
        part = part_of(row["test"])
        key, value = (row["test"], row[part]) if part else ("present", row["test"] == "given")
        if value is None and key not in ("equals", "contains"):
            raise InvalidInput(f"{show(row['path'])} {TESTS[key]} needs a value")
        if key in matchers.setdefault(row["path"], {}):
            raise InvalidInput(f"{show(row['path'])} has the same condition twice, and only one could count")
        matchers[row["path"]][key] = value
    return matchers


@dataclass(frozen=True)
class MatcherRow(ControlGroup):
    layout: str = "calls.html#condition"

    def wanted(self, key: str, read: JsonObject) -> bool:
        return key in ("path", "test") or key == part_of(read["test"])


@dataclass(frozen=True)
class AnswerField(Text):
    """A path in a tool's answer. Left blank it is None: comparing the whole answer by a slip would check nothing."""

    suggest: str = "answer-fields"
    placeholder: str = "Field of its answer"
    empty: Json = None

    @property
    def template(self) -> str:
        return "editor/controls.html#text"

    def context(self, name: str, value: Json) -> dict[str, Json]:
        return super().context(name, WHOLE_ANSWER if value == "" else value)

    def read(self, posted: Posted, name: str) -> Json:
        path = super().read(posted, name)
        return "" if path == WHOLE_ANSWER else path


@dataclass(frozen=True)
class Matchers(Rows):
    """Matchers by their paths."""

    def context(self, name: str, value: Json) -> dict[str, Json]:
        return super().context(name, [] if value is MISSING else list(matcher_rows(value)))

    def read(self, posted: Posted, name: str) -> Json:
        rows = super().read(posted, name)
        if any(row["path"] is None for row in rows):
            raise InvalidInput("name the field")
        return matchers_of(rows)


_CHOICE = RowKind("answer_choice", ANSWER_VALUE)


def field_condition(kind: str, path: Control) -> RowKind:
    choices = Rows("", {"Add a choice": _CHOICE})
    parts = {"path": path, "test": Choice("Condition", TESTS), "value": ANSWER_VALUE, "choices": choices}
    return RowKind(kind, MatcherRow("", parts))
