"""Grading one trial: running a case's checks and drawing the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

from triage.core.case import Case
from triage.core.catalogue import Catalogue
from triage.core.checks import CHECKS
from triage.core.checks.evidence import CheckVerdict, Evidence, Outcome, unknown
from triage.core.transcript import Transcript
from triage.core.values import JsonObject

Verdict: TypeAlias = Literal["pass", "fail", "indeterminate", "error"]

#: Checks whose failure stands even when a call found no fixture.
_BANS = frozenset({"tools_not_called", "no_other_calls", "before", "forbidden"})
#: For each check on calls, the verdict that no unreported call could overturn.
_SURE_WITHOUT_ALL_CALLS = {
    "tool_calls": None,
    "no_other_calls": None,
    "before": None,
    "args_from": None,
    "tools_not_called": "fail",
    "valid_tool_args": "fail",
    "max_tool_calls": "fail",
    "final_cites": "pass",
}
_NEEDS_A_MODEL = {
    "criteria": "No judge is set up to answer the criteria.",
    "similar_to": "No embedding model is set up to compare the reply.",
}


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

    @property
    def summary(self) -> str:
        """The first reason for the verdict."""
        reasons = (check.reason for check in self.checks if check.verdict == self.verdict != "pass")
        return self.note or next(reasons, "")

    def to_json(self) -> JsonObject:
        if self.verdict == "error":
            return {"verdict": "error", "error": self.note}
        data = {"verdict": self.verdict, "checks": [check.to_json() for check in self.checks]}
        return data | ({"reason": self.note} if self.note else {})

    @classmethod
    def from_json(cls, data: JsonObject) -> Self:
        checks = tuple(map(CheckResult.from_json, data.get("checks", ())))
        return cls(data["verdict"], checks, data.get("error") or data.get("reason", ""))


def grade(case: Case, transcript: Transcript, catalogue: Catalogue | None = None) -> Grade:
    """Grade what the agent added to the case's conversation."""
    evidence = Evidence(case, transcript, catalogue or {})
    names = case.expect.checks
    checks = [CheckResult(name, *_run_check(name, evidence)) for name in names if name in CHECKS]
    if all(check.verdict != "fail" for check in checks):
        checks += [CheckResult(name, "indeterminate", why) for name, why in _NEEDS_A_MODEL.items() if name in names]
    return conclude(checks, transcript)


def _run_check(name: str, evidence: Evidence) -> Outcome:
    outcome = CHECKS[name](evidence)
    if evidence.transcript.calls_reported or outcome.verdict == _SURE_WITHOUT_ALL_CALLS.get(name, outcome.verdict):
        return outcome
    return unknown("The agent gave only its final text, so what it called is unknown.")


def conclude(checks: Sequence[CheckResult], transcript: Transcript) -> Grade:
    """The trial's verdict, with the guards against passing for the wrong reason."""
    results = tuple(checks)
    failures = {check.check for check in results if check.verdict == "fail"}
    gap = next((call for call in transcript.calls if call.no_fixture), None)
    if gap and not failures & _BANS:
        return Grade("indeterminate", results, f"The call to {gap.tool} found no fixture. Add one to the case.")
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
    return None
