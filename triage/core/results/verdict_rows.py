"""The verdict as people read it: each fault in one row, however many checks it breaks."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from triage.core.cases.case import CaseSpec
from triage.core.cases.patterns import Pattern
from triage.core.cases.sentences import describe_check, describe_matcher, describe_misses, show
from triage.core.checks.calls import FAULT_FINDERS
from triage.core.checks.evidence import CheckVerdict, Evidence
from triage.core.results.alignment import FAULT_LABELS, CheckRow, Mark, StepRow, align
from triage.core.results.grading import CheckResult, Grade
from triage.core.text import Edges, found
from triage.core.transcript import Call, Transcript
from triage.core.values import MISSING, Json, JsonObject, as_text, at_path, map_leaves

#: In characters. A longer step is shown by the arguments that were wrong, and in full on request.
_LONG_STEP = 160


@dataclass(frozen=True, slots=True)
class Row:
    mark: Mark
    expected: str = ""
    call: Call | None = None
    notes: list[str] = field(default_factory=list)
    #: The further checks that this same call breaks.
    also_breaks: list[str] = field(default_factory=list)
    #: For a long step: its start, and each wrong argument as it should have been and as it was.
    in_short: str = ""
    wanted: JsonObject = field(default_factory=dict)
    given: JsonObject = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class VerdictRows:
    steps: list[Row]
    #: The checks that no step speaks for.
    checks: list[CheckRow]


class _Broken(NamedTuple):
    check: str
    sentence: str
    detail: str


def verdict_rows(case: CaseSpec, transcript: Transcript, grade: Grade) -> VerdictRows:
    broken = _broken_by_call(Evidence(case, transcript, {}), grade)
    in_doubt = any(result.check == "tool_calls" and result.verdict == "indeterminate" for result in grade.checks)
    steps, at = [], 0
    for step in align(case, transcript, grade).steps:
        if step.call:
            steps.append(_in_short(_call_row(step, broken[at]), step.pattern))
            at += 1
        elif not in_doubt:
            steps.append(_in_short(Row(step.mark, step.expected, notes=[step.note]), step.pattern))

    # One cause, such as calls that were not reported, can leave several checks in doubt.
    by_cause: dict[tuple[CheckVerdict, str], list[str]] = defaultdict(list)
    for result in grade.checks:
        if not result.calls and (result.check != "tool_calls" or in_doubt):
            by_cause[result.verdict, result.reason] += describe_check(case.expect, result.check)
    checks = [CheckRow(verdict, sentences, reason) for (verdict, reason), sentences in by_cause.items()]
    checks.sort(key=lambda row: ("fail", "indeterminate", "pass").index(row.verdict))
    return VerdictRows(steps, checks)


def faulty_messages(case: CaseSpec, transcript: Transcript, grade: Grade) -> list[int]:
    """The positions of the messages that hold a call at fault, a call without a fixture, or a forbidden phrase."""
    marks = [step.mark for step in align(case, transcript, grade).steps if step.call]
    faulty = []
    for at, (message, positions) in enumerate(Evidence(case, transcript, {}).by_message()):
        is_wrong = any(marks[position] in ("wrong", "forbidden") for position in positions)
        is_gap = any(call.no_fixture for call in message.calls)
        is_said = any(found(phrase, message.text, Edges.ANYWHERE) for phrase in case.expect.forbidden)
        if is_wrong or is_gap or (is_said and message.role == "assistant"):
            faulty.append(at)
    return faulty


def _broken_by_call(evidence: Evidence, grade: Grade) -> dict[int, list[_Broken]]:
    """The grade says which calls are at fault. They are looked at again only to find the words for each."""
    broken = defaultdict(list)
    failures = [result for result in grade.checks if result.calls]
    for result in sorted(failures, key=lambda result: list(FAULT_LABELS).index(result.check)):
        for at, one in _broken_in(result, evidence):
            broken[at].append(one)
    return broken


def _broken_in(result: CheckResult, evidence: Evidence) -> list[tuple[int, _Broken]]:
    check, sentences = result.check, describe_check(evidence.expect, result.check)
    faults = FAULT_FINDERS[check](evidence) if check in FAULT_FINDERS else []
    if {fault.at for fault in faults} == set(result.calls):
        return [(fault.at, _Broken(check, sentences[fault.rule], fault.detail.strip())) for fault in faults]
    # It took the catalogue, or an older Golden graded it: the grade's own reason stands, once.
    first, *others = result.calls
    sentence = ". ".join(sentences)
    return [(first, _Broken(check, sentence, result.reason)), *((at, _Broken(check, sentence, "")) for at in others)]


def _call_row(step: StepRow, broken: list[_Broken]) -> Row:
    if not broken:
        return Row(step.mark, step.expected, step.call, [step.note] if step.note else [])
    headline = FAULT_LABELS[broken[0].check] if step.note in FAULT_LABELS.values() else step.note
    expected, *others = dict.fromkeys(filter(None, [step.expected, *(one.sentence for one in broken)]))
    notes = dict.fromkeys(filter(None, [headline, *(one.detail for one in broken)]))
    return Row(step.mark, expected, step.call, list(notes), others)


def _in_short(row: Row, pattern: Pattern | None) -> Row:
    if pattern is None or len(row.expected) <= _LONG_STEP:
        return row
    row = replace(row, in_short=f"Call {pattern.tool}")
    if row.call is None or not isinstance(row.call.args, dict):
        return row
    paths = [miss.path for miss in pattern.misses(row.call) if miss.path]
    wanted = {path: _wanted(pattern, path) for path in paths}
    given = {path: _or_left_out(at_path(row.call.args, path)) for path in paths}
    if not paths or any(map(_look_alike, wanted.values(), given.values())):
        return row
    otherwise = describe_misses(pattern.replace(args=None, args_contain={}, args_match={}), row.call)
    headline = f"Wrong {', '.join(wanted)}" + (f"; {otherwise}" if otherwise else "")
    return replace(row, notes=[headline, *row.notes[1:]], wanted=wanted, given=given)


def _look_alike(wanted: Json, given: Json) -> bool:
    """Fields do not show that "1" is not 1, as a sentence does."""
    return bool(map_leaves(wanted, as_text) == map_leaves(given, as_text))


def _wanted(pattern: Pattern, path: str) -> Json:
    if matcher := pattern.args_match.get(path):
        return matcher.equals if matcher.model_fields_set == {"equals"} else describe_matcher(matcher)
    if path in pattern.args_contain:
        return f"containing {show(pattern.args_contain[path])}"
    return _or_left_out((pattern.args or {}).get(path, MISSING))


def _or_left_out(value: Json) -> Json:
    return "(left out)" if value is MISSING else value
