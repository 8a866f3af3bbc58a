"""Grading a case against conversations that have already happened. No agent or judge is called."""

from dataclasses import dataclass
from typing import Literal

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.results.grading import Grade, grade
from triage.core.text import normalise, overlap
from triage.core.transcript import Transcript


def needs_a_model(case: CaseSpec) -> bool:
    return bool(case.expect.criteria or case.expect.similar_to)


def grade_without_models(case: CaseSpec, added: Transcript, catalogue: Catalogue) -> Grade:
    return grade(case.replace(expect=case.expect.replace(criteria=[], similar_to=None)), added, catalogue)


def place_played(case: CaseSpec, session: Transcript) -> tuple[int, int]:
    """Where the turns that a run of the case would play start and end, from the request most like the case's own."""
    messages = session.messages
    users = [at for at, message in enumerate(messages) if message.role == "user"]
    if not users:
        return 0, len(messages)
    wanted, usual = case.messages[-1].text, sum(message.role == "user" for message in case.messages) - 1
    first = max(range(len(users)), key=lambda n: (_likeness(wanted, messages[users[n]].text), -abs(n - usual)))
    more = len(case.follow_ups) + (case.simulated_user.max_replies if case.simulated_user else 0)
    return users[first] + 1, [*users[first + more + 1 :], len(messages)][0]


def part_played(case: CaseSpec, session: Transcript) -> Transcript:
    messages = session.messages
    start, end = place_played(case, session)
    played = messages[start:end]
    if sum(message.role == "user" for message in messages[:start]) <= 1 and end == len(messages):
        return Transcript(played, session.stop_reason, session.usage, session.calls_reported)
    # The session's usage covers other turns too, so it says nothing of these.
    return Transcript(
        played, session.stop_reason if end == len(messages) else None, calls_reported=session.calls_reported
    )


def _likeness(one: str, other: str) -> float:
    return overlap(set(normalise(one).split()), set(normalise(other).split()))


@dataclass(frozen=True)
class LiveResult:
    """What a case makes of one conversation."""

    added: Transcript
    grade: Grade
    #: None when nobody has said what it should do.
    should_pass: bool | None
    #: Whether a judge could still fail it.
    provisional: bool

    @property
    def passes(self) -> bool:
        return self.grade.verdict == "pass"

    @property
    def standing(self) -> Literal["agrees", "disagrees", "open"]:
        if self.should_pass is None or self.grade.verdict not in ("pass", "fail") or (self.passes and self.provisional):
            return "open"
        return "agrees" if self.passes == self.should_pass else "disagrees"

    @property
    def headline(self) -> str:
        if self.provisional and self.grade.verdict != "fail":
            return "Only a judge can tell, in a run"
        does = {"pass": "Passes", "fail": "Fails"}.get(self.grade.verdict, "Could not tell")
        wanted = "pass" if self.should_pass else "fail"
        return does + {"agrees": ", as it should", "disagrees": f", but should {wanted}", "open": ""}[self.standing]


def check_against(case: CaseSpec, added: Transcript, catalogue: Catalogue, *, should_pass: bool | None) -> LiveResult:
    return LiveResult(added, grade_without_models(case, added, catalogue), should_pass, needs_a_model(case))
