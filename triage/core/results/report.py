"""A run's results, and the report that the command line and the API both give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from triage.core.cases.case import CaseSpec
from triage.core.results.gate import GateDecision, Standing, case_verdict
from triage.core.results.grading import Grade
from triage.core.results.summary import Summary, digests_of, judge_name, judges_of, mean_usage, rule_digests, usage_of
from triage.core.transcript import Transcript
from triage.core.values import JsonObject

BACKEND_ANSWERED = "A tools backend answered calls that have no fixture, so another run may get other answers."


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
    #: The agent was stopped before it had finished.
    cut_off: bool = False
    #: The reply came from the cache, and the agent was not called.
    cached: bool = False
    #: The key under which the reply was put in the cache, if it was.
    cache_key: str = ""
    #: The tools that the agent was seen to ask the fixtures for.
    fixture_tools: frozenset[str] = frozenset()
    #: By id, the grade of each house rule that was not seen to hold in it. None if no rule was checked.
    rules: Mapping[str, Grade] | None = None
    #: Among the trials of a house rule: the case whose trial this is.
    seen_in: CaseSpec | None = None


def with_backend_warning(trial: TrialResult) -> TrialResult:
    if BACKEND_ANSWERED in trial.grade.warnings or not any(call.from_backend for call in trial.transcript.calls):
        return trial
    return replace(trial, grade=replace(trial.grade, warnings=(*trial.grade.warnings, BACKEND_ANSWERED)))


@dataclass(frozen=True, slots=True)
class CaseResult:
    case: CaseSpec
    trials: Sequence[TrialResult]
    #: It passed, and so would an agent that is down or refuses everything.
    passes_an_outage: bool = False
    #: For a house rule, whose `trials` are only those in which it did not hold: how many it was checked on,
    #: and the fingerprints of their cases.
    trials_checked: int = 0
    checked_on: Sequence[str] = ()

    @property
    def standing(self) -> Standing:
        verdicts = [trial.grade.verdict for trial in self.trials]
        return Standing(self.case, case_verdict(self.case, verdicts), verdicts.count("pass"), verdicts.count("fail"))

    @property
    def summary(self) -> Summary:
        if self.case.house_rule:
            digests = rule_digests(self.case, self.checked_on)
            return Summary(self.case.id, self.case.version or 1, self.standing.verdict, digests)
        return Summary(
            id=self.case.id,
            version=self.case.version or 1,
            verdict=self.standing.verdict,
            digests=digests_of(self.case),
            judge=judge_name(judge for trial in self.trials for judge in judges_of(trial.grade)),
            usage=mean_usage([usage_of(trial.transcript) for trial in self.trials if trial.grade.verdict != "error"]),
            parent=self.case.parent,
            passes_an_outage=self.passes_an_outage,
        )

    def to_json(self) -> JsonObject:
        if self.case.house_rule:
            faults = [(trial.seen_in.id, trial.number, trial.grade) for trial in self.trials if trial.seen_in]
            return rule_entry(self.summary, self.trials_checked, faults)
        return self.summary.to_json() | {"trials": [trial_entry(t.grade.to_json(), t.cached) for t in self.trials]}


def rule_entry(summary: Summary, checked: int, faults: Sequence[tuple[str, int, Grade]]) -> JsonObject:
    """A house rule in a report. `faults` has the case, the number and the grade of each trial where it did not hold."""
    trials = [{"case": case_id, "trial": number} | grade.to_json() for case_id, number, grade in faults]
    return summary.to_json() | {"house_rule": True, "trials_checked": checked, "trials": trials}


def trial_entry(grade: JsonObject, cached: bool) -> JsonObject:
    return grade | {"cached": True} if cached else grade


def decision_entry(decision: GateDecision) -> JsonObject:
    return {
        "gate": decision.gate,
        "reasons": decision.reasons,
        "score": decision.score,
        "pass_hat_k": {str(k): figure for k, figure in decision.pass_hat_k.items()},
    }


def report(decision: GateDecision, results: Sequence[CaseResult], *, judge: str = "") -> JsonObject:
    """`judge` names the judge's model and settings, so that a comparison can tell when they moved."""
    return report_of(decision_entry(decision), [result.to_json() for result in results], judge)


def report_of(decision: JsonObject, cases: Sequence[JsonObject], judge: str) -> JsonObject:
    cached = sum("cached" in trial for case in cases for trial in case["trials"])
    backed = sum(BACKEND_ANSWERED in trial.get("warnings", ()) for case in cases for trial in case["trials"])
    figures = {"judge": judge, "cached_trials": cached, "backend_trials": backed}
    notes = {name: value for name, value in figures.items() if value}
    return decision | notes | {"cases": list(cases)}
