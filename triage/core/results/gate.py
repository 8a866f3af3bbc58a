"""From trials to each case's verdict, and from cases to the run's gate and score."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from math import ceil, comb
from typing import Literal, TypeAlias

from triage.core.cases.case import WEIGHTS, CaseSpec, Severity
from triage.core.results.grading import Verdict
from triage.core.text import counted, first_few

Gate: TypeAlias = Literal["green", "red", "undecided"]

DEFAULT_TRIALS = 3


def trials_to_run(case: CaseSpec, default: int = DEFAULT_TRIALS) -> int:
    return case.trials.run if case.trials else default


def case_verdict(case: CaseSpec, trials: Sequence[Verdict], *, need_all: bool = False) -> Verdict:
    if not trials:
        return "error"
    counts = Counter(trials)
    need, out_of = (len(trials), len(trials)) if need_all else passes_needed(case, len(trials))
    if counts["pass"] >= need:
        return "pass"
    if out_of - counts["fail"] < need:
        return "fail"
    return "error" if counts["error"] else "indeterminate"


def passes_needed(case: CaseSpec, made: int) -> tuple[int, int]:
    """How many trials must pass when this many were made, and out of how many."""
    if case.trials and case.trials.need:
        # A recording may hold more or fewer trials than the case asks for; neither lowers the bar.
        out_of = max(made, case.trials.run)
        return (out_of if case.needs_every_trial else ceil(case.trials.need * out_of / case.trials.run)), out_of
    return (made if case.needs_every_trial else made // 2 + 1), made


@dataclass(frozen=True, slots=True)
class Standing:
    """One case's part in a run."""

    case: CaseSpec
    verdict: Verdict
    passes: int
    failures: int


@dataclass(frozen=True, slots=True)
class Policy:
    today: date
    block_at: Severity = "medium"
    min_score: float | None = None

    def blocks(self, case: CaseSpec) -> bool:
        if case.known_failing and case.known_failing.holds_on(self.today):
            return False
        return bool(case.safety) or WEIGHTS[case.severity] >= WEIGHTS[self.block_at]


@dataclass(frozen=True, slots=True)
class GateDecision:
    gate: Gate
    reasons: list[str]
    score: float | None
    pass_hat_k: dict[int, float]
    #: Ids of the cases that can block this run.
    blocking: frozenset[str]


def decide(standings: Sequence[Standing], policy: Policy) -> GateDecision:
    by_id = {standing.case.id: standing.case for standing in standings}
    blocking = [s for s in standings if policy.blocks(by_id.get(s.case.parent, s.case))]
    originals = [s for s in standings if not s.case.parent]
    score = weighted_score(originals)
    red, undecided = _red_reasons(blocking, score, policy), _undecided_reasons(blocking, standings)
    return GateDecision(
        gate="red" if red else "undecided" if undecided else "green",
        reasons=red + undecided or [_green_reason(blocking, standings)],
        score=score,
        pass_hat_k=pass_hat_k([(s.passes, s.passes + s.failures) for s in originals]),
        blocking=frozenset(s.case.id for s in blocking),
    )


def as_rerun(decision: GateDecision) -> GateDecision:
    """Trying the failures again until they pass proves nothing about the set, so a rerun is never green."""
    reason = "This is only a rerun of what failed, so it cannot be green. Run all the cases for a gate."
    if decision.gate == "green":
        return replace(decision, gate="undecided", reasons=[reason])
    return replace(decision, reasons=[*decision.reasons, reason])


def _listed(standings: Sequence[Standing], verdict: Verdict, what: str) -> list[str]:
    ids = [standing.case.id for standing in standings if standing.verdict == verdict]
    return [f"{counted(len(ids), 'blocking case')} {what}: {first_few(ids, 5)}."] if ids else []


def _red_reasons(blocking: Sequence[Standing], score: float | None, policy: Policy) -> list[str]:
    reasons = _listed(blocking, "fail", "failed")
    if score is not None and policy.min_score is not None and score < policy.min_score:
        reasons.append(f"The score, {score:.3f}, is under the minimum of {policy.min_score:g}.")
    return reasons


def _undecided_reasons(blocking: Sequence[Standing], standings: Sequence[Standing]) -> list[str]:
    reasons = _listed(blocking, "error", "could not be run") + _listed(blocking, "indeterminate", "could not be told")
    return reasons if any(s.verdict == "pass" for s in standings) else [*reasons, "No case passed."]


def _green_reason(blocking: Sequence[Standing], standings: Sequence[Standing]) -> str:
    let_through = sum(standing.verdict != "pass" for standing in standings)
    others = f" {counted(let_through, 'other case')} did not pass, without blocking." if let_through else ""
    return f"Every blocking case passed ({len(blocking)} of {len(blocking)}).{others}"


def weighted_score(standings: Sequence[Standing]) -> float | None:
    decided = [(WEIGHTS[s.case.severity], s.verdict) for s in standings if s.verdict in ("pass", "fail")]
    total = sum(weight for weight, _ in decided)
    return sum(weight for weight, verdict in decided if verdict == "pass") / total if total else None


def pass_hat_k(counts: Sequence[tuple[int, int]]) -> dict[int, float]:
    """The chance that k tries all pass, from each case's (passes, passed or failed trials)."""
    figures = {}
    for k in range(1, max((n for _, n in counts), default=0) + 1):
        chances = [comb(c, k) / comb(n, k) for c, n in counts if n >= k]
        figures[k] = sum(chances) / len(chances)
    return figures
