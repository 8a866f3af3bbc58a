"""Findings on criteria, and the `criteria` check that they add up to."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from triage.core.cases.expect import Criterion, Finding
from triage.core.checks.evidence import CheckOutcome, CheckVerdict, failed, passed, unknown
from triage.core.text import counted, shorten
from triage.core.values import JsonObject

WORDS = {"satisfied": "satisfied", "not_satisfied": "not satisfied", "indeterminate": "cannot be told"}


@dataclass(frozen=True, slots=True)
class Answer:
    """What was found for one criterion in one trial."""

    id: str
    #: None when there was no usable verdict. That is not the finding `indeterminate`, which a case may expect.
    finding: Finding | None
    reason: str = ""
    evidence: str = ""
    #: The model version that answered.
    judge: str = ""

    def to_json(self) -> JsonObject:
        return asdict(self)

    def verdict(self, criterion: Criterion) -> CheckVerdict:
        if self.finding == criterion.expected:
            return "pass"
        return "indeterminate" if self.finding in (None, "indeterminate") else "fail"


def criteria_outcome(criteria: Sequence[Criterion], answers: Sequence[Answer]) -> CheckOutcome:
    given = {answer.id: answer for answer in answers}
    reasons: dict[CheckVerdict, list[str]] = {"pass": [], "fail": [], "indeterminate": []}
    for criterion in criteria:
        answer = given.get(criterion.id) or Answer(criterion.id, None, "Nobody has answered it.")
        reasons[answer.verdict(criterion)].append(_sentence(criterion, answer))
    if reasons["fail"]:
        return failed(reasons["fail"])
    if reasons["indeterminate"]:
        return unknown(" ".join(reasons["indeterminate"][:4]))
    return passed(" ".join(reasons["pass"][:4]))


def _sentence(criterion: Criterion, answer: Answer) -> str:
    finding = WORDS[answer.finding] if answer.finding else "no usable verdict"
    quote = f"Evidence: “{shorten(answer.evidence, 160)}”" if answer.evidence else ""
    return " ".join(filter(None, (f"“{shorten(criterion.text)}”: {finding}.", shorten(answer.reason, 300), quote)))


def needs_judge_note(cases: int) -> str:
    """What a release says of itself when this many of its cases have criteria."""
    note = f"This release needs a judge for {counted(cases, 'case')} with criteria, which cannot pass without one."
    return note if cases else ""
