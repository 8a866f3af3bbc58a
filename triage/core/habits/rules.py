"""Candidates written out as a house rule, and whether a team has that rule already."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from triage.core.cases.case import CaseSpec
from triage.core.cases.expect import Expect
from triage.core.cases.patterns import Pattern
from triage.core.habits.candidates import Candidate, Topic, in_words
from triage.core.naming import suggest_id
from triage.core.values import digest

#: One thing that a rule asks of one tool, whichever words of agreement it lists.
Demand: TypeAlias = tuple[str, ...]

_ID_STARTS = {"looks_up": "look up", "id_from": "source of", "asks": "yes before changes", "schema": "valid arguments"}


def rule_of(candidates: Sequence[Candidate]) -> CaseSpec:
    """One rule for candidates that share a topic. The same candidates always get the same id."""
    topic = candidates[0].topic
    tools = list(dict.fromkeys(candidate.tool for candidate in candidates))
    expect = Expect(
        before=[check for one in candidates for check in one.expect.before],
        args_from=[check for one in candidates for check in one.expect.args_from],
        confirmed=[check for one in candidates for check in one.expect.confirmed],
        valid_tool_args=topic.kind == "schema",
    )
    name = suggest_id(f"{_ID_STARTS[topic.kind]} {topic.thing}")
    key = f"{name}-{digest([topic, tools])[:4]}"
    return CaseSpec(id=key, title=_title(topic, tools), house_rule=True, bucket="policy", expect=expect)


def _title(topic: Topic, tools: list[str]) -> str:
    names = [f"“{in_words(tool)}”" for tool in tools]
    changes = " or ".join(names)
    if len(names) > 2:
        changes = f"{names[0]} and {len(names) - 1} other changes"
    if topic.kind == "looks_up":
        return f"Look up the {topic.thing or 'same thing'} before {changes}"
    if topic.kind == "id_from":
        return f"Take the {topic.thing} from “{in_words(topic.source)}” for {changes}"
    if topic.kind == "asks":
        return f"Get the user's yes before {changes}"
    return "Call only known tools, with the arguments that they take"


def demands_of(expect: Expect) -> set[Demand]:
    demands: set[Demand] = set()
    for order in expect.before:
        if is_any_call(order.then):
            demands.add(("before", order.first.tool, order.then.tool))
    for origin in expect.args_from:
        demands.add(("args_from", origin.tool, origin.path, origin.source))
    for confirmation in expect.confirmed:
        if is_any_call(confirmation.call):
            demands.add(("confirmed", confirmation.call.tool))
    if expect.valid_tool_args:
        demands.add(("valid_tool_args",))
    return demands


def is_any_call(pattern: Pattern) -> bool:
    """Whether it fits every call to its tool that succeeds."""
    return not pattern.limits_args and pattern.when is None and pattern.succeeds is not False


def demanded_by(rules: Iterable[CaseSpec]) -> set[Demand]:
    return {demand for rule in rules for demand in demands_of(rule.expect)}
