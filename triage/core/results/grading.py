"""Grading one trial: running a case's checks and drawing the verdict."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.slips import slips_in_check
from triage.core.cases.tool_kinds import name_words
from triage.core.checks import CHECKS
from triage.core.checks.blind_spots import blind_spot
from triage.core.checks.criteria import Answer, criteria_outcome
from triage.core.checks.evidence import CheckOutcome, CheckVerdict, Evidence, unknown
from triage.core.replies.waiting import open_question
from triage.core.text import shorten
from triage.core.transcript import Transcript
from triage.core.values import JsonObject

Verdict: TypeAlias = Literal["pass", "fail", "indeterminate", "error"]

#: Checks whose failure stands even when a call found no fixture.
BANS = frozenset({"tools_not_called", "no_other_calls", "before", "confirmed", "forbidden"})
#: Checks whose failure nothing that the agent went on to do could mend.
_BEYOND_REPAIR = ("tools_not_called", "before", "confirmed", "forbidden", "max_")
_NEEDS_A_MODEL = {
    "criteria": "No judge is set up to answer the criteria.",
    "similar_to": "No embedding model is set up to compare the reply.",
}
_TURNS = r"(turn|message|step|iter|iteration|round|loop|recursion|(tool |llm )call)s?"
#: The words of `error_max_turns`, `MaxTurnsExceeded`, `recursion_limit` and their like.
_TURN_LIMIT = re.compile(
    rf"\b((max|maximum|too many|out of) (number of |tool )?{_TURNS}|{_TURNS} limit|graph recursion error)\b"
)


@dataclass(frozen=True, slots=True)
class CheckResult:
    check: str
    verdict: CheckVerdict
    reason: str
    #: Positions of the calls at fault.
    calls: tuple[int, ...] = ()

    def to_json(self) -> JsonObject:
        data: JsonObject = {"check": self.check, "verdict": self.verdict, "reason": self.reason}
        return data | ({"calls": list(self.calls)} if self.calls else {})

    @classmethod
    def from_json(cls, data: JsonObject) -> Self:
        return cls(data["check"], data["verdict"], data["reason"], tuple(data.get("calls", ())))


@dataclass(frozen=True, slots=True)
class Grade:
    verdict: Verdict
    checks: tuple[CheckResult, ...] = ()
    #: The error, or why the verdict is not what the checks alone would give.
    note: str = ""
    #: The judge's answer to each criterion.
    findings: tuple[Answer, ...] = ()
    #: The model versions that answered as the agent.
    models: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def has(self, check: str) -> bool:
        return any(result.check == check for result in self.checks)

    @property
    def summary(self) -> str:
        """The first reason for the verdict."""
        reasons = (check.reason for check in self.checks if check.verdict == self.verdict != "pass")
        return self.note or next(reasons, "")

    def to_json(self) -> JsonObject:
        lists = {"findings": [a.to_json() for a in self.findings], "models": self.models, "warnings": self.warnings}
        extra = {name: list(items) for name, items in lists.items() if items}
        if self.verdict == "error":
            return {"verdict": "error", "error": self.note} | extra
        data = {"verdict": self.verdict, "checks": [check.to_json() for check in self.checks]}
        return data | ({"reason": self.note} if self.note else {}) | extra

    @classmethod
    def from_json(cls, data: JsonObject) -> Self:
        checks = tuple(map(CheckResult.from_json, data.get("checks", ())))
        findings = tuple(Answer(**answer) for answer in data.get("findings", ()))
        note, models, warnings = data.get("error") or data.get("reason", ""), data.get("models"), data.get("warnings")
        return cls(data["verdict"], checks, note, findings, tuple(models or ()), tuple(warnings or ()))


def grade(case: CaseSpec, transcript: Transcript, catalogue: Catalogue | None = None) -> Grade:
    """Grade what the agent added to the case's conversation."""
    return conclude(run_checks(Evidence(case, transcript, catalogue or {})), transcript)


def run_checks(evidence: Evidence) -> list[CheckResult]:
    """Those that need a model are left waiting for one, and are dropped if another has failed."""
    names = evidence.expect.checks
    checks = [CheckResult(name, *_run_check(name, evidence)) for name in names if name in CHECKS]
    if all(check.verdict != "fail" for check in checks):
        checks += [CheckResult(name, "indeterminate", why) for name, why in _NEEDS_A_MODEL.items() if name in names]
    return checks


def with_outcome(graded: Grade, name: str, outcome: CheckOutcome, transcript: Transcript) -> Grade:
    """The grade once a check that was waiting for a model, or for a person, has its outcome."""
    checks = [CheckResult(name, *outcome) if check.check == name else check for check in graded.checks]
    new = conclude(checks, transcript)
    return replace(graded, verdict=new.verdict, checks=new.checks, note=new.note)


def with_answers(graded: Grade, case: CaseSpec, transcript: Transcript, answers: Sequence[Answer]) -> Grade:
    if not graded.has("criteria"):
        return graded
    outcome = criteria_outcome(case.expect.criteria, answers)
    return replace(with_outcome(graded, "criteria", outcome, transcript), findings=tuple(answers))


def unfinished(graded: Grade, cause: str) -> Grade:
    """The grade of an agent that was cut off. It cannot pass, and fails only for what it had already done."""
    lost = tuple(c for c in graded.checks if c.verdict == "fail" and c.check.startswith(_BEYOND_REPAIR))
    return Grade("fail", lost) if lost and graded.verdict == "fail" else Grade("error", note=cause)


def _run_check(name: str, evidence: Evidence) -> CheckOutcome:
    outcome = CHECKS[name](evidence)
    if outcome.verdict == "pass" and (slips := slips_in_check(evidence.expect, name)):
        return unknown(f"The case needs correcting: {slips[0]}.")
    doubt = blind_spot(name, outcome.verdict, evidence)
    return unknown(doubt) if doubt else outcome


def conclude(checks: Sequence[CheckResult], transcript: Transcript) -> Grade:
    """The trial's verdict, with the guards against passing for the wrong reason."""
    results = tuple(checks)
    failures = {check.check for check in results if check.verdict == "fail"}
    gap = next((call for call in transcript.calls if call.no_fixture), None)
    if gap and not failures & BANS:
        return Grade("indeterminate", results, f"The call to {gap.tool} found no fixture. Add one to the case.")
    if transcript.left_waiting and not any(name in BANS or name.startswith("max_") for name in failures):
        question = shorten(open_question(transcript.final_text), 200)
        return Grade("indeterminate", results, f"The user ran out of replies while the agent still asked: “{question}”")
    if failures:
        return Grade("fail", results)
    if any(check.verdict == "indeterminate" for check in results):
        return Grade("indeterminate", results)
    if doubt := _empty_pass(results, transcript):
        return Grade("indeterminate", results, doubt)
    return Grade("pass", results)


def _empty_pass(checks: Sequence[CheckResult], transcript: Transcript) -> str | None:
    replies = transcript.replies
    if not checks:
        return "The case has no check."
    if not replies:
        return "The agent said and did nothing."
    if not replies[-1].text and not replies[-1].calls:
        return "The agent's last message is empty."
    stop_reason = shorten(transcript.stop_reason or "", 200)
    is_asked_for = any(check.check == "stop_reason_contains" for check in checks)
    words = " ".join(name_words(stop_reason.replace(".", " ")))
    if not is_asked_for and _TURN_LIMIT.search(words):
        return (
            f"The agent was stopped by a limit on its turns (“{stop_reason}”) before it had finished. "
            "If the case expects that, say so in stop_reason_contains."
        )
    return None
