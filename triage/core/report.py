"""A run's results, and the report that the command line and the API both give."""

from collections.abc import Sequence
from dataclasses import dataclass

from triage.core.case import Case
from triage.core.gate import Decision, Standing, case_verdict
from triage.core.grading import Grade
from triage.core.transcript import Transcript
from triage.core.values import JsonObject


@dataclass(frozen=True, slots=True)
class TrialResult:
    number: int
    grade: Grade
    #: What the agent added, up to any error.
    transcript: Transcript
    #: The agent's reply to each user turn, as it came.
    raw_replies: tuple[str, ...] = ()
    #: Whether the agent took its tools from the fixtures; None if it called none.
    used_fixtures: bool | None = None


@dataclass(frozen=True, slots=True)
class CaseResult:
    case: Case
    trials: Sequence[TrialResult]

    @property
    def standing(self) -> Standing:
        verdicts = [trial.grade.verdict for trial in self.trials]
        return Standing(self.case, case_verdict(self.case, verdicts), verdicts.count("pass"), verdicts.count("fail"))

    def to_json(self) -> JsonObject:
        grades = [trial.grade for trial in self.trials]
        return case_entry(self.case.id, self.case.version, self.standing.verdict, grades)


def case_entry(case_id: str, version: int | None, verdict: str, grades: Sequence[Grade]) -> JsonObject:
    return {"id": case_id, "version": version or 1, "verdict": verdict, "trials": [g.to_json() for g in grades]}


def decision_entry(decision: Decision) -> JsonObject:
    return {
        "gate": decision.gate,
        "reasons": decision.reasons,
        "score": decision.score,
        "pass_hat_k": {str(k): figure for k, figure in decision.pass_hat_k.items()},
    }


def report(decision: Decision, results: Sequence[CaseResult]) -> JsonObject:
    return decision_entry(decision) | {"cases": [result.to_json() for result in results]}
