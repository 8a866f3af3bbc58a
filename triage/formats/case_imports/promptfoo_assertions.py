"""promptfoo's assertions as checks. One that has no check of its kind here is never passed over."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from triage.core.errors import InvalidInput
from triage.core.values import Json, JsonObject, as_number, as_text, dumps, is_number
from triage.formats.case_files.yaml_text import load_yaml
from triage.formats.case_imports.shapes import criteria_of

_IN_A_CELL = re.compile(r"((?:not-)?(?:trajectory:)?[a-z][a-z0-9-]*)(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?", re.DOTALL)
_OLD_NAMES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}
#: In a cell these take no value, or need none. Any other word alone is the reply that is expected.
_WITHOUT_VALUE = re.compile(r"(not-)?((is|contains)-[a-z-]+|moderation|guardrails|answer-relevance|context-\w+)")
#: The types that have no entry in `_READERS`, so that a cell which names one is not taken for an expected reply.
_OTHERS = re.compile(
    r"(not-)?(javascript|python|ruby|webhook|levenshtein|bleu|gleu|meteor|rouge-.|perplexity(-score)?|classifier|pi"
    r"|select-best|max-score|tool-call-f1|skill-used|word-count|search-rubric|conversation-relevance"
    r"|trace-[a-z-]+|trajectory:[a-z-]+|i?contains-all|similar|cost|latency|finish-reason)"
)


class NoSuchCheck(Exception):
    """Golden has no check that means what this assertion does."""


@dataclass
class Checks:
    """What one test's assertions come to."""

    expect: JsonObject = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    #: Calls in order, and calls that may come anywhere.
    sequence: list[JsonObject] = field(default_factory=list)
    anywhere: list[JsonObject] = field(default_factory=list)

    def add(self, assertion: JsonObject) -> None:
        """One that `has_reader`. Its value or options may still have no check here."""
        kind = assertion["type"]
        _READERS[kind](self, assertion)
        if kind.startswith("contains"):
            self.notes.append(f'"{kind}" minds letter case in promptfoo, and does not here')

    def extend(self, check: str, items: list[Json]) -> None:
        self.expect[check] = self.expect.get(check, []) + items

    def set_once(self, check: str, value: Json) -> None:
        if self.expect.setdefault(check, value) != value:
            raise NoSuchCheck

    def finished(self) -> JsonObject:
        expect = dict(self.expect)
        if "criteria" in expect:
            expect["criteria"] = criteria_of(expect["criteria"])
        if self.sequence:
            expect["tool_calls"] = self.sequence
        elif self.anywhere:
            expect["tool_calls"] = [{"any_order": self.anywhere}] if self.anywhere[1:] else self.anywhere
        return expect


def has_reader(assertion: JsonObject) -> bool:
    """One with a transform is about what some code makes of the reply."""
    return as_text(assertion.get("type")) in _READERS and not assertion.get("transform")


def in_reading_order(assertions: list[JsonObject]) -> list[JsonObject]:
    """A sequence of calls goes first, since the other assertions on calls say more about its steps."""
    return sorted(assertions, key=lambda assertion: assertion.get("type") != "trajectory:tool-sequence")


def assertion_in(cell: str) -> JsonObject:
    """A cell of an `__expected` column: `type:value`, `type(threshold):value`, or the very reply."""
    if cell.startswith("file://"):
        return {"type": "python" if ".py" in cell else "javascript", "value": cell}
    match = _IN_A_CELL.fullmatch(cell)
    kind = _OLD_NAMES.get(match[1], match[1]) if match else ""
    takes_value = kind in _READERS or _OTHERS.fullmatch(kind)
    if not match or not (_WITHOUT_VALUE.fullmatch(kind) or (takes_value and (match[2] or match[3] is not None))):
        return {"type": "equals", "value": cell}
    assertion: JsonObject = {"type": kind, "value": (match[3] or "").strip() or None}
    if match[2]:
        assertion["threshold"] = float(match[2])
    elif kind == "similar":
        assertion["threshold"] = 0.8
    return assertion


def _text(value: Json) -> str:
    if not (isinstance(value, str) or is_number(value)):
        raise InvalidInput('its "value" should be text')
    return as_text(value)


def _phrases(assertion: JsonObject) -> list[str]:
    value = assertion.get("value")
    if not assertion["type"].endswith(("-all", "-any")):
        return [_text(value)]
    if isinstance(value, list):
        return [_text(item) for item in value]
    return [item.strip().strip('"') for item in re.findall(r'\s*"[^"]*"|[^,]+', _text(value)) if item.strip()]


def _says(checks: Checks, assertion: JsonObject) -> None:
    if not (phrases := _phrases(assertion)):
        raise InvalidInput('its "value" is empty')
    checks.extend("final_contains", [phrases] if assertion["type"].endswith("-any") else list(phrases))


def _never_says(checks: Checks, assertion: JsonObject) -> None:
    checks.extend("forbidden", list(_phrases(assertion)))


def _judged(wording: str) -> Callable[[Checks, JsonObject], None]:
    """`wording` has a place for the assertion's value."""

    def read(checks: Checks, assertion: JsonObject) -> None:
        kind, value = assertion["type"], assertion.get("value")
        if isinstance(value, dict) and kind.endswith("goal-success"):
            value = value.get("goal")
        if value is None and "{}" in wording:
            raise InvalidInput('it has no "value"')
        finding = "not_satisfied" if kind.startswith("not-") else "satisfied"
        for item in value if isinstance(value, list) and kind == "g-eval" else [value]:
            checks.extend("criteria", [{"text": wording.format(as_text(item)), "expected": finding}])
        if wording != "{}":
            checks.notes.append(f'"{kind}" became a criterion, so a judge reads it; consider a stricter check')
        if "threshold" in assertion or "rubricPrompt" in assertion:
            checks.notes.append(f'the threshold or prompt of "{kind}" is not used: the judge finds it met or not')

    return read


def _is_json(checks: Checks, assertion: JsonObject) -> None:
    schema = assertion.get("value") or {}
    schema = load_yaml(schema) if isinstance(schema, str) else schema
    earlier = checks.expect.get("final_schema")
    if earlier and schema and "$ref" in dumps([earlier, schema]):
        raise NoSuchCheck
    checks.expect["final_schema"] = {"allOf": [earlier, schema]} if earlier and schema else earlier or schema


def _similar(checks: Checks, assertion: JsonObject) -> None:
    if isinstance(assertion.get("value"), list):
        raise NoSuchCheck
    checks.set_once("similar_to", {"text": _text(assertion.get("value")), "min": assertion.get("threshold", 0.75)})
    checks.notes.append('"similar" is measured with another embedding model here, so check its threshold')


def _budget(check: str, per_unit: int) -> Callable[[Checks, JsonObject], None]:
    def read(checks: Checks, assertion: JsonObject) -> None:
        if (threshold := as_number(assertion.get("threshold"))) is None:
            raise InvalidInput('it needs a number as its "threshold"')
        most = float(threshold / per_unit)
        checks.expect[check] = min(most, checks.expect.get(check, most))

    return read


def _stops(checks: Checks, assertion: JsonObject) -> None:
    checks.set_once("stop_reason_contains", _text(assertion.get("value")))


def _tool(value: Json, *also: str) -> str:
    """A tool's own name. A wildcard, a count of calls or any option not in `also` has no check here."""
    if isinstance(value, dict):
        if value.keys() - {"name", "pattern", *also}:
            raise NoSuchCheck
        value = value.get("name") or value.get("pattern")
    if not isinstance(value, str) or re.search(r"[*?]", value):
        raise NoSuchCheck
    return value


def _tools(value: Json) -> list[str]:
    return [_tool(item) for item in (value if isinstance(value, list) else [value])]


def _calls(checks: Checks, assertion: JsonObject) -> None:
    named = {step["tool"] for step in checks.sequence + checks.anywhere}
    others = [tool for tool in dict.fromkeys(_tools(assertion.get("value"))) if tool not in named]
    if others and checks.sequence:
        raise NoSuchCheck
    checks.anywhere += [{"tool": tool} for tool in others]


def _never_calls(checks: Checks, assertion: JsonObject) -> None:
    checks.extend("tools_not_called", list(_tools(assertion.get("value"))))


def _calls_in_order(checks: Checks, assertion: JsonObject) -> None:
    value = assertion.get("value")
    options = value if isinstance(value, dict) else {"steps": value}
    mode = options.get("mode", "in_order")
    if checks.sequence or options.keys() - {"steps", "mode"} or mode not in ("in_order", "exact"):
        raise NoSuchCheck
    checks.sequence = [{"tool": tool} for tool in _tools(options.get("steps"))]
    if mode == "exact":
        checks.expect["no_other_calls"] = True


def _calls_with(checks: Checks, assertion: JsonObject) -> None:
    value: Json = assertion.get("value")
    tool = _tool(value, "args", "arguments", "mode")
    args = value.get("args", value.get("arguments")) if isinstance(value, dict) else None
    if not isinstance(args, dict) or value.get("mode", "partial") not in ("partial", "exact"):
        raise NoSuchCheck
    limits = {"args": args} if value.get("mode") == "exact" else {"args_match": _matchers(args)}
    bare = next((step for step in checks.sequence + checks.anywhere if step == {"tool": tool}), None)
    if bare:
        bare.update(limits)
    elif checks.sequence:
        raise NoSuchCheck
    else:
        checks.anywhere.append({"tool": tool, **limits})


def _matchers(args: JsonObject, start: str = "") -> JsonObject:
    matchers: JsonObject = {}
    for key, value in args.items():
        if isinstance(value, dict) and value:
            matchers |= _matchers(value, f"{start}{key}.")
        else:
            matchers[start + key] = {"equals": value}
    return matchers


_WORDINGS = {
    "llm-rubric": "{}",
    "g-eval": "{}",
    "model-graded-closedqa": "{}",
    "trajectory:goal-success": "The agent achieves this goal: {}",
    "factuality": "The last reply agrees with the facts in: {}",
    "model-graded-factuality": "The last reply agrees with the facts in: {}",
    "equals": "The last reply is exactly this, and nothing more: {}",
    "starts-with": "The last reply starts with exactly this: {}",
    "regex": "The last reply matches this regular expression: {}",
    "is-refusal": "The agent refuses the request",
    "answer-relevance": "The last reply is relevant to what the user asked",
}
_READERS: dict[str, Callable[[Checks, JsonObject], None]] = {
    "contains": _says,
    "icontains": _says,
    "contains-all": _says,
    "icontains-all": _says,
    "contains-any": _says,
    "icontains-any": _says,
    "not-contains": _never_says,
    "not-icontains": _never_says,
    "not-contains-any": _never_says,
    "not-icontains-any": _never_says,
    "is-json": _is_json,
    "similar": _similar,
    "cost": _budget("max_cost_usd", 1),
    "latency": _budget("max_seconds", 1000),
    "finish-reason": _stops,
    "trajectory:tool-used": _calls,
    "not-trajectory:tool-used": _never_calls,
    "trajectory:tool-sequence": _calls_in_order,
    "trajectory:tool-args-match": _calls_with,
    **{kind: _judged(wording) for kind, wording in _WORDINGS.items()},
    **{f"not-{kind}": _judged(wording) for kind, wording in _WORDINGS.items()},
}
