"""Expected steps beside the agent's calls: the rows of the verdict view, in the browser and the terminal."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from triage.core.cases.case import CaseSpec
from triage.core.cases.expect import Expect
from triage.core.cases.patterns import Pattern
from triage.core.cases.sentences import describe_check, describe_misses, describe_pattern
from triage.core.checks.evidence import CheckVerdict, Evidence
from triage.core.checks.pairing import best_pairing, restricted_calls
from triage.core.results.grading import Grade
from triage.core.transcript import Call, Transcript

Mark: TypeAlias = Literal["met", "missing", "wrong", "forbidden", "unknown", "other"]

#: For a call that breaks several checks, the most telling first.
FAULT_LABELS = {
    "tools_not_called": "Forbidden call",
    "before": "Called too early",
    "confirmed": "The user had not agreed",
    "args_from": "Uses a value that no tool gave it",
    "valid_tool_args": "Does not suit the tool's schema",
    "no_other_calls": "No step allows this call",
}


@dataclass(frozen=True, slots=True)
class StepRow:
    mark: Mark
    expected: str = ""
    call: Call | None = None
    note: str = ""
    pattern: Pattern | None = field(default=None, compare=False)


class _Claim(NamedTuple):
    """An expected step, and what is wrong with the call that answers it."""

    pattern: Pattern
    sentence: str
    problem: str = ""


@dataclass(frozen=True, slots=True)
class CheckRow:
    verdict: CheckVerdict
    expected: list[str]
    reason: str


@dataclass(frozen=True, slots=True)
class Alignment:
    steps: list[StepRow]
    #: Every check but `tool_calls`, which the steps show.
    checks: list[CheckRow]


def align(case: CaseSpec, transcript: Transcript, grade: Grade) -> Alignment:
    checks = [
        CheckRow(result.verdict, describe_check(case.expect, result.check), result.reason)
        for result in grade.checks
        if result.check != "tool_calls"
    ]
    checks.sort(key=lambda row: ("fail", "indeterminate", "pass").index(row.verdict))
    return Alignment(list(_step_rows(case, transcript, grade)), checks)


def _step_rows(case: CaseSpec, transcript: Transcript, grade: Grade) -> Iterator[StepRow]:
    expect, calls = case.expect, Evidence(case, transcript, {}).calls
    faults = {at: FAULT_LABELS[result.check] for result in grade.checks for at in result.calls}
    claimed, missing = _claims(expect, calls)
    for at in range(len(calls) + 1):
        for pattern, sentence, _ in missing.get(at, ()):
            if transcript.calls_reported:
                yield StepRow("missing", sentence, note="Never called", pattern=pattern)
            else:
                yield StepRow("unknown", sentence, note="The agent did not report its calls", pattern=pattern)
        if at < len(calls):
            yield _call_row(calls[at], claimed.get(at), faults.get(at))


def _call_row(call: Call, claim: _Claim | None, fault: str | None) -> StepRow:
    if claim is None:
        return StepRow("forbidden", call=call, note=fault) if fault else StepRow("other", call=call)
    pattern, sentence, problem = claim
    return StepRow("wrong" if problem or fault else "met", sentence, call, problem or fault or "", pattern)


def _claims(expect: Expect, calls: list[Call]) -> tuple[dict[int, _Claim], dict[int, list[_Claim]]]:
    """Each step by the call that answers it, and unanswered steps by where they belong."""
    pairs = best_pairing(expect.groups, calls, restricted_calls(expect, calls))
    taken, after = set(pairs.values()), 0
    claimed: dict[int, _Claim] = {}
    missing: dict[int, list[_Claim]] = {}
    for number, group in enumerate(expect.groups):
        for slot, pattern in enumerate(group):
            sentence = f"Call {describe_pattern(pattern)}" + (" (any order)" if len(group) > 1 else "")
            if (at := pairs.get((number, slot))) is not None:
                claimed[at], after = _Claim(pattern, sentence), max(after, at + 1)
            elif (at := _closest(pattern, calls, taken)) is not None:
                problem = describe_misses(pattern, calls[at])
                claimed[at] = _Claim(pattern, sentence, f"But {problem}" if problem else "Out of order")
                taken.add(at)
                after = max(after, at + 1) if problem else after
            else:
                missing.setdefault(after, []).append(_Claim(pattern, sentence))
    return claimed, missing


def _closest(pattern: Pattern, calls: list[Call], taken: set[int]) -> int | None:
    spare = [at for at, call in enumerate(calls) if call.tool == pattern.tool and at not in taken]
    return min(spare, key=lambda at: pattern.distance(calls[at]), default=None)
