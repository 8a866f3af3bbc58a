"""Checking house rules on a conversation that is not their own: a case's trial, or a production session."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from triage.core.cases.case import WEIGHTS, CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.expect import Expect
from triage.core.cases.mcp_names import known_name, short_name
from triage.core.checks.criteria import Answer, criteria_outcome
from triage.core.checks.evidence import Evidence
from triage.core.results.grading import BANS, CheckResult, Grade, run_checks
from triage.core.results.report import CaseResult, TrialResult
from triage.core.text import Edges, counted, first_few, found
from triage.core.transcript import Transcript

_ABOUT_ONE_TOOL = ("tools_not_called", "before", "confirmed", "args_from")
#: For a trial that ended before any rule could be checked on it.
UNCHECKED = Grade("indeterminate", note="The trial could not be run, so the rule was not checked on it.")


@dataclass(frozen=True, slots=True)
class Breach:
    """One way in which a session breaks a rule."""

    rule: CaseSpec
    check: str
    reason: str
    #: The position of the first message at fault, and of the call within it. A budget has no one place.
    message: int | None = None
    call: int | None = None


def rules_for(case: CaseSpec, rules: Iterable[CaseSpec]) -> list[CaseSpec]:
    return [rule for rule in rules if rule.id not in case.exempt_from]


def applied_to(case: CaseSpec, rule: CaseSpec) -> CaseSpec:
    """The case's situation with the rule's checks, so that a look-up or a yes in its input counts."""
    return case.replace(expect=rule.expect)


def grade_rule(rule: CaseSpec, transcript: Transcript, catalogue: Catalogue) -> Grade:
    """`rule` is a house rule, for a whole session, or one that is `applied_to` a case, for what the agent added."""
    return _conclude(run_checks(Evidence(rule, transcript, catalogue)), transcript)


def grade_rule_on_trial(rule: CaseSpec, trial: TrialResult, catalogue: Catalogue) -> Grade:
    """`rule` is `applied_to` the trial's case. A trial that did not finish can break a rule, and cannot keep one."""
    graded = grade_rule(rule, trial.transcript, catalogue)
    if trial.grade.verdict != "error" and not trial.cut_off:
        return graded
    if graded.verdict == "fail":
        return graded
    return Grade("indeterminate", note=f"The trial did not finish. {trial.grade.note}".strip())


def rule_results(rules: Sequence[CaseSpec], results: Sequence[CaseResult]) -> list[CaseResult]:
    """Each rule's own result, from the trials of the cases."""
    if not rules:
        return []
    fingerprints = {result.case.id: result.case.fingerprint for result in results}
    concluded = []
    for rule in rules:
        subject = [result for result in results if rule.id not in result.case.exempt_from]
        faults = []
        for result in subject:
            for trial in result.trials:
                if graded := UNCHECKED if trial.rules is None else trial.rules.get(rule.id):
                    faults.append(TrialResult(trial.number, graded, trial.transcript, seen_in=result.case))
        checked = sum(len(result.trials) for result in subject)
        checked_on = [fingerprints[result.case.id] for result in subject]
        concluded.append(CaseResult(rule, faults, trials_checked=checked, checked_on=checked_on))
    return concluded


def where_not_held(verdict: str, faults: Sequence[tuple[str, str]], checked: int) -> str:
    """A rule's result in a sentence. `faults` has the case's id and the verdict of each trial at fault."""
    if verdict == "pass":
        return f"It held in {counted(checked, 'trial')}." if checked else "No trial of this run came under it."
    cases = [case_id for case_id, ended in faults if ended == verdict]
    what = "It was broken" if verdict == "fail" else "It could not be told"
    return f"{what} in {len(cases):,} of {counted(checked, 'trial')}: {first_few(list(dict.fromkeys(cases)), 5)}."


def with_rule_answers(graded: Grade, rule: CaseSpec, transcript: Transcript, answers: Sequence[Answer]) -> Grade:
    judged = CheckResult("criteria", *criteria_outcome(rule.expect.criteria, answers))
    checks = [judged if check.check == "criteria" else check for check in graded.checks]
    return replace(_conclude(checks, transcript), findings=tuple(answers))


def _conclude(checks: Sequence[CheckResult], transcript: Transcript) -> Grade:
    """Unlike a case, a rule needs no outcome: it is kept by a conversation that has a gap or ends on a question."""
    results = tuple(checks)
    failures = {check.check for check in results if check.verdict == "fail"}
    if failures:
        gap = next((call for call in transcript.calls if call.no_fixture), None)
        if gap and not failures & BANS:
            return Grade("indeterminate", results, f"The call to {gap.tool} found no fixture. Add one to the case.")
        return Grade("fail", results)
    if any(check.verdict == "indeterminate" for check in results):
        return Grade("indeterminate", results)
    if not transcript.replies:
        return Grade("indeterminate", results, "The agent said and did nothing.")
    return Grade("pass", results)


def breaches(rules: Iterable[CaseSpec], transcript: Transcript, catalogue: Catalogue) -> list[Breach]:
    """One for each rule that a session breaks, the gravest rule first. Criteria are left to the judge."""
    called = {short_name(call.tool) for call in transcript.calls}
    broken = []
    for rule in sorted(rules, key=lambda rule: -WEIGHTS[rule.severity]):
        if not _could_be_broken(rule.expect, called):
            continue
        if breach := breach_in(rule, grade_rule(rule, transcript, catalogue), transcript):
            broken.append(breach)
    return broken


def _could_be_broken(expect: Expect, called: set[str]) -> bool:
    """Most rules guard a tool that most sessions never call, and every session meets every rule."""
    if any(check not in _ABOUT_ONE_TOOL for check in expect.checks):
        return True
    guarded = [one.tool for one in expect.bans] + [one.tool for one in expect.args_from]
    return not called.isdisjoint(map(short_name, guarded))


@dataclass
class RuleTally:
    """How one rule did on some sessions, which are known by number."""

    #: For each that breaks it, the position of the message at fault.
    broken: dict[int, int | None] = field(default_factory=dict)
    untold: set[int] = field(default_factory=set)
    #: Those of the rule's tools that some session called.
    tools: set[str] = field(default_factory=set)

    def check(self, rule: CaseSpec, number: int, transcript: Transcript, catalogue: Catalogue) -> None:
        """What was found in an earlier copy of the session is forgotten. Criteria are left aside."""
        self.broken.pop(number, None)
        self.untold.discard(number)
        named = rule.expect.tools
        self.tools |= named & {known_name(call.tool, named) for call in transcript.calls}
        graded = grade_rule(rule, transcript, catalogue)
        if breach := breach_in(rule, graded, transcript):
            self.broken[number] = breach.message
        elif any(check.verdict != "pass" and check.check != "criteria" for check in graded.checks):
            self.untold.add(number)


def breach_in(rule: CaseSpec, graded: Grade, transcript: Transcript) -> Breach | None:
    """The earliest fault that a rule's grade holds."""
    if graded.verdict != "fail":
        return None
    faults = []
    for check in graded.checks:
        if check.verdict == "fail":
            faults.append(Breach(rule, check.check, check.reason, *_place(rule, graded, check, transcript)))
    end = len(transcript.messages)
    return min(faults, key=lambda fault: (end if fault.message is None else fault.message, fault.call or 0))


def _place(rule: CaseSpec, graded: Grade, check: CheckResult, transcript: Transcript) -> tuple[int | None, int | None]:
    if check.calls:
        position = min(check.calls)
        for at, message in enumerate(transcript.messages):
            if position < len(message.calls):
                return at, position
            position -= len(message.calls)
    quotes = []
    if check.check == "forbidden":
        quotes = rule.expect.forbidden
    elif check.check == "criteria":
        for criterion, answer in zip(rule.expect.criteria, graded.findings, strict=True):
            if answer.evidence and answer.verdict(criterion) == "fail":
                quotes.append(answer.evidence)
    for at, message in enumerate(transcript.messages):
        if message.role == "assistant" and any(found(quote, message.text, Edges.ANYWHERE) for quote in quotes):
            return at, None
    return None, None
