"""Putting one value in the place of another throughout a case, as JSON.

Only values change. Tool names, argument names, paths, budgets, bounds and regular expressions never do.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from triage.core.cases.origins import recording_of
from triage.core.cases.simulated_user import SimulatedUser
from triage.core.values import Json, JsonObject, as_number, is_number, map_leaves

#: What the agent is given, its fixtures apart.
GIVEN = ("input", "follow_ups", "simulated_user", "entry_state", "profile_facts", "attachments")
_EVERYWHERE = (*GIVEN, "fixtures", "expect", "notes", "reference_response")

# A sign between two letters or digits joins them into one value: A-17, 7.5, 1,007, 7:30, ann@example.com.
# Scripts that put no space between words (from U+0E00 up) do not run on into a value.
_LETTER = r"(?-i:(?=\w)[\x00-\u0dff])"  # a case-blind range this wide would take 35 ms to compile
_STARTS = rf"(?<!{_LETTER})(?<!{_LETTER}[-./@+])(?!(?<=\d[,:])\d)"
_ENDS = rf"(?!{_LETTER})(?![-./@+]{_LETTER})(?!(?<=\d)[,:]\d)"

Change: TypeAlias = Callable[[Json], Json]


@dataclass(frozen=True)
class Exchange:
    old: str
    new: str

    @cached_property
    def _whole(self) -> re.Pattern[str]:
        return re.compile(_STARTS + r"\s+".join(map(re.escape, self.old.split())) + _ENDS, re.IGNORECASE)

    def __call__(self, leaf: Json) -> Json:
        """A plain value after the swap. A number stays a number if the new value is one."""
        if isinstance(leaf, str):
            return self._whole.sub(lambda match: self._written_like(match[0]), leaf)
        if is_number(leaf) and as_number(leaf) == as_number(self.old):
            return self.new if as_number(self.new) is None else json.loads(self.new)
        return leaf

    def _written_like(self, seen: str) -> str:
        if seen == self.old:
            return self.new
        return self.new.lower() if seen.islower() else self.new.upper() if seen.isupper() else self.new


def swap_case(case: JsonObject, exchange: Exchange, fields: Collection[str] = _EVERYWHERE) -> JsonObject:
    swapped = map_values(case, exchange, fields, rename=lambda key: exchange.new if key == exchange.old else key)
    for was, now in zip(case.get("fixtures", ()), swapped.get("fixtures", ()), strict=True):
        if "origin" in was and recording_of(was) != recording_of(now):
            del now["origin"]
    return swapped


def spelt_out(case: JsonObject) -> JsonObject:
    """With the user's `otherwise` even where it is the default, so that a swap reaches it."""
    if "simulated_user" not in case:
        return case
    return case | {"simulated_user": {"otherwise": SimulatedUser().otherwise} | case["simulated_user"]}


def values_in(case: JsonObject, fields: Collection[str]) -> list[Json]:
    """Every plain value that a swap would look at."""
    found: list[Json] = []
    map_values(case, found.append, fields, rename=str)
    return found


def map_values(case: JsonObject, change: Change, fields: Collection[str], rename: Callable[[str], str]) -> JsonObject:
    """`rename` is for the keys of data, such as a fixture's orders by their ids."""

    def plain(value: Json) -> Json:
        return map_leaves(value, change, rename=str)

    def data(value: Json) -> Json:
        return map_leaves(value, change, rename)

    def matchers(paths: JsonObject) -> JsonObject:
        compared = dict.fromkeys(("equals", "one_of", "contains"), plain)
        return {path: _shaped(matcher, compared) for path, matcher in paths.items()}

    def schema(part: Json) -> Json:
        if isinstance(part, dict):
            return {key: (plain if key in ("const", "enum") else schema)(item) for key, item in part.items()}
        return [schema(item) for item in part] if isinstance(part, list) else part

    pattern = {"args": plain, "args_contain": plain, "args_match": matchers, "when": {"result_match": matchers}}
    checks = {
        "tool_calls": pattern | {"any_order": pattern},
        "no_other_calls": pattern,
        "tools_not_called": pattern,
        "before": {"first": pattern, "then": pattern},
        "confirmed": {"call": pattern, "with": plain},
        "final_schema": schema,
        "state_match": matchers,
        "criteria": {"text": plain},
        "similar_to": {"text": plain},
    }
    message = {"content": plain, "calls": {"args": plain, "result": data}}
    shape = dict.fromkeys(("follow_ups", "profile_facts", "notes", "reference_response"), plain) | {
        "input": lambda said: plain(said) if isinstance(said, str) else _shaped(said, message),
        "simulated_user": dict.fromkeys(("goal", "otherwise", "answers"), plain),
        "entry_state": data,
        "attachments": {"text": plain},
        "fixtures": pattern | {"result": data, "error": data, "after": pattern, "until": pattern},
        "expect": checks
        | dict.fromkeys(("final_contains", "any_reply_contains", "forbidden", "stop_reason_contains"), plain),
    }
    return dict(_shaped(spelt_out(case), {field: shape[field] for field in fields}))


def _shaped(value: Json, shape: Json) -> Json:
    """`shape` is a change to make, or says by key where changes are to be made."""
    if callable(shape):
        return shape(value)
    if isinstance(value, dict):
        return {key: _shaped(item, shape[key]) if key in shape else item for key, item in value.items()}
    return [_shaped(item, shape) for item in value] if isinstance(value, list) else value


def patterns_in(case: JsonObject) -> Iterator[JsonObject]:
    """The call patterns of its checks and fixtures that are more than a tool's name."""
    expect = case.get("expect", {})
    steps = [one for step in expect.get("tool_calls", ()) for one in step.get("any_order", [step])]
    limited = expect["no_other_calls"] if isinstance(expect.get("no_other_calls"), list) else []
    ordered = [one for rule in expect.get("before", ()) for one in rule.values()]
    confirmed = [rule["call"] for rule in expect.get("confirmed", ())]
    every = [*steps, *limited, *expect.get("tools_not_called", ()), *ordered, *confirmed]
    for fixture in case.get("fixtures", ()):
        every.append(fixture)
        for awaited in (fixture.get("after", []), fixture.get("until", [])):
            every += awaited if isinstance(awaited, list) else [awaited]
    return (pattern for pattern in every if isinstance(pattern, dict))


def matchers_in(case: JsonObject) -> Iterator[tuple[str, str, JsonObject]]:
    """Each matcher, after what it is about and its path."""
    for pattern in patterns_in(case):
        for path, matcher in pattern.get("args_match", {}).items():
            yield pattern["tool"], path, matcher
        for path, matcher in pattern.get("when", {}).get("result_match", {}).items():
            yield f"the answer of {pattern['when']['tool']}", path, matcher
    for path, matcher in case.get("expect", {}).get("state_match", {}).items():
        yield "the state", path, matcher


def pattern_values(case: JsonObject) -> list[Json]:
    """What its patterns ask of arguments."""
    return [one[key] for one in patterns_in(case) for key in ("args", "args_contain", "args_match") if key in one]
