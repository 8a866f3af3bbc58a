"""Checks on what the agent called."""

from collections.abc import Callable
from typing import NamedTuple

from triage.core.cases.expect import Before
from triage.core.cases.json_schemas import UnusableSchema
from triage.core.cases.mcp_names import known_name
from triage.core.cases.patterns import Pattern
from triage.core.cases.sentences import (
    describe_call,
    describe_look_up_before,
    describe_mention,
    describe_misses,
    describe_pattern,
)
from triage.core.checks.evidence import CheckOutcome, Evidence, failed, passed, unknown
from triage.core.checks.pairing import best_pairing, pairing_exists, restricted_calls, surplus_calls
from triage.core.checks.sources import Supply
from triage.core.text import Edges, found, shorten
from triage.core.transcript import Call


class Fault(NamedTuple):
    #: The position of the call.
    at: int
    reason: str
    #: Which of the check's rules it breaks.
    rule: int = 0
    #: The part of the reason that the call and the rule do not show by themselves.
    detail: str = ""


def _from_faults(faults: list[Fault], otherwise: str) -> CheckOutcome:
    if faults:
        return failed((fault.reason for fault in faults), (fault.at for fault in faults))
    return passed(otherwise)


def tool_calls(evidence: Evidence) -> CheckOutcome:
    groups, calls = evidence.expect.groups, evidence.calls
    if pairing_exists(groups, calls):
        return passed("Every expected call was made, in order.")
    pairs = best_pairing(groups, calls)
    spare = [call for at, call in enumerate(calls) if at not in pairs.values()]
    return failed(
        _why_unmet(pattern, calls, spare)
        for number, group in enumerate(groups)
        for slot, pattern in enumerate(group)
        if (number, slot) not in pairs
    )


def _why_unmet(pattern: Pattern, calls: list[Call], spare: list[Call]) -> str:
    if any(map(pattern.fits, spare)):
        return f"It called {pattern.tool}, but out of order."
    if near := [call for call in spare if call.tool == pattern.tool]:
        closest = min(near, key=pattern.distance)
        return f"It called {pattern.tool}, but {describe_misses(pattern, closest)}."
    if any(call.tool == pattern.tool for call in calls):
        return f"It needed one more call: {shorten(describe_pattern(pattern), 160)}."
    return f"It never called {pattern.tool}."


def no_other_calls(evidence: Evidence) -> CheckOutcome:
    return _from_faults(_surplus(evidence), "It made no call beyond the expected ones.")


def _surplus(evidence: Evidence) -> list[Fault]:
    groups, calls = evidence.expect.groups, evidence.calls
    restricted = restricted_calls(evidence.expect, calls)
    if not restricted or pairing_exists(groups, calls, restricted):
        return []
    extra = surplus_calls(groups, calls, restricted)
    if not extra and pairing_exists(groups, calls):
        used = best_pairing(groups, calls, restricted).values()
        extra = [at for at in restricted if at not in used]
    # With no extra call, the fault is a missing or misplaced step, which `tool_calls` reports.
    limits = evidence.expect.no_other_calls if isinstance(evidence.expect.no_other_calls, list) else []
    faults = []
    for at in extra:
        limit = max(limits, key=lambda pattern: pattern.fit(calls[at]), default=None)
        why = _why_it_counts(limit, calls[at]) if limit and limit.when else ""
        reason = f"It also called {describe_call(calls[at])}, which no step allows.{why}"
        faults.append(Fault(at, reason, limits.index(limit) if limit else 0, why))
    return faults


def _why_it_counts(ban: Pattern, call: Call) -> str:
    """A further sentence, where the call alone does not show why the ban holds."""
    if not ban.fits(call):
        return f" It counts because {describe_misses(ban, call)}."
    if ban.when:
        return f" Before that, {describe_look_up_before(ban.when, call)}."
    return ""


def tools_not_called(evidence: Evidence) -> CheckOutcome:
    return _from_faults(_banned(evidence), "It made no forbidden call.")


def _banned(evidence: Evidence) -> list[Fault]:
    faults = []
    for at, call in enumerate(evidence.calls):
        for number, pattern in enumerate(evidence.expect.tools_not_called):
            if pattern.bans(call):
                why = _why_it_counts(pattern, call)
                faults.append(Fault(at, f"It called {describe_call(call)}, which is forbidden.{why}", number, why))
    return faults


def before(evidence: Evidence) -> CheckOutcome:
    return _from_faults(_out_of_turn(evidence), "No call came before the one it depends on.")


def _out_of_turn(evidence: Evidence) -> list[Fault]:
    return [fault for number, rule in enumerate(evidence.expect.before) for fault in _too_early(number, rule, evidence)]


def _too_early(number: int, rule: Before, evidence: Evidence) -> list[Fault]:
    faults: list[Fault] = []
    earlier = evidence.given_calls
    for _, positions in evidence.by_message():
        if any(rule.first.fits(call) and not call.failed for call in earlier):
            break
        for at in positions:
            call = evidence.calls[at]
            if rule.then.bans(call):
                why = _why_it_counts(rule.then, call) if rule.then.when else ""
                first = describe_pattern(rule.first)
                reason = f"It called {call.tool} without first getting an answer from {first}.{why}"
                faults.append(Fault(at, reason, number, why))
        earlier = evidence.calls[positions.start : positions.stop]
    return faults


def args_from(evidence: Evidence) -> CheckOutcome:
    return _from_faults(_unsourced(evidence), "Each value came from the tool that should supply it.")


def _unsourced(evidence: Evidence) -> list[Fault]:
    faults = []
    for number, rule in enumerate(evidence.expect.args_from):
        supply = Supply(rule)
        for call in evidence.given_calls:
            supply.add(call)
        for at, call in enumerate(evidence.calls):
            if call.tool == rule.tool and (reason := supply.fault_in(call)):
                faults.append(Fault(at, reason, number, reason))
            supply.add(call)
    return faults


def confirmed(evidence: Evidence) -> CheckOutcome:
    return _from_faults(_unconfirmed(evidence), "It had the user's agreement for each call that needs it.")


def _unconfirmed(evidence: Evidence) -> list[Fault]:
    faults = []
    said = evidence.case.messages[-1].text
    for message, positions in evidence.by_message():
        if message.role == "user":
            said = message.text
        for at in positions:
            call = evidence.calls[at]
            for number, rule in enumerate(evidence.expect.confirmed):
                if rule.call.bans(call) and not any(found(one, said, Edges.WHOLE_WORDS) for one in rule.phrases):
                    wanted = describe_mention(rule.phrases)
                    why = _why_it_counts(rule.call, call) if rule.call.when else ""
                    reason = f"It called {call.tool} though the user had not just said {wanted}.{why}"
                    faults.append(Fault(at, reason, number, why))
    return faults


def valid_tool_args(evidence: Evidence) -> CheckOutcome:
    if not evidence.catalogue:
        return unknown("There is no tool catalogue to check the calls against.")
    faults, doubts = [], []
    for at, call in enumerate(evidence.calls):
        tool = evidence.catalogue.get(known_name(call.tool, evidence.catalogue))
        try:
            if tool is None:
                faults.append(Fault(at, f"It called {call.tool}, which is not in the catalogue."))
            elif call.args is None:
                doubts.append(f"The arguments of {call.tool} were not recorded.")
            elif not isinstance(call.args, dict):
                faults.append(Fault(at, f"The arguments of {call.tool} are not a JSON object."))
            elif fault := tool.fault_in(call.args):
                faults.append(Fault(at, f"The arguments of {call.tool} do not suit its schema ({fault})."))
        except UnusableSchema as cause:
            doubts.append(f"The catalogue's schema for {call.tool} cannot be used ({cause}).")
    if doubts and not faults:
        return unknown(doubts[0])
    return _from_faults(faults, "Every call suits its tool's schema.")


#: For each check that finds fault with single calls, and needs no catalogue to do so.
FAULT_FINDERS: dict[str, Callable[[Evidence], list[Fault]]] = {
    "no_other_calls": _surplus,
    "tools_not_called": _banned,
    "before": _out_of_turn,
    "args_from": _unsourced,
    "confirmed": _unconfirmed,
}
