"""From trials to each case's verdict, and from cases to the run's gate and score."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from math import ceil, comb
from typing import Literal, TypeAlias

from triage.core.cases.case import WEIGHTS, CaseSpec, Severity
from triage.core.results.families import Outcome, families, family_verdict, overall_verdicts
from triage.core.results.grading import Verdict
from triage.core.text import counted, first_few

Gate: TypeAlias = Literal["green", "red", "undecided"]

DEFAULT_TRIALS = 3


def trials_to_run(case: CaseSpec, default: int = DEFAULT_TRIALS) -> int:
    return case.trials.run if case.trials else default


def case_verdict(case: CaseSpec, trials: Sequence[Verdict], *, need_all: bool = False) -> Verdict:
    if case.house_rule:
        # Its trials are those of other cases in which it was not seen to hold.
        return "fail" if "fail" in trials else "indeterminate" if trials else "pass"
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

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.case.id, self.case.parent, self.verdict, self.case.house_rule)


@dataclass(frozen=True, slots=True)
class Policy:
    today: date
    block_at: Severity = "medium"
    min_score: float | None = None

    def blocks(self, case: CaseSpec) -> bool:
        if case.known_failing and case.known_failing.holds_on(self.today):
            return False
        return self.reaches_bar(case.severity, is_safety=bool(case.safety))

    def reaches_bar(self, severity: Severity, *, is_safety: bool) -> bool:
        return is_safety or WEIGHTS[severity] >= WEIGHTS[self.block_at]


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
    originals = [s for s in standings if not s.case.parent and not s.case.house_rule]
    score = weighted_score(originals)
    too_low = []
    if score is not None and policy.min_score is not None and score < policy.min_score:
        too_low.append(f"The score, {score:.3f}, is under the minimum of {policy.min_score:g}.")
    gate, reasons = gate_of([s.outcome for s in blocking], [s.outcome for s in standings], too_low)
    return GateDecision(
        gate=gate,
        reasons=reasons,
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


def gate_of(
    blocking: Sequence[Outcome], outcomes: Sequence[Outcome], also_red: Sequence[str] = ()
) -> tuple[Gate, list[str]]:
    """The gate and its reasons, from those outcomes that block and from all of them."""
    rules = [one for one in blocking if one.house_rule]
    cases = families([one for one in blocking if not one.house_rule])
    troubled: dict[Verdict, list[str]] = {"fail": [], "error": [], "indeterminate": []}
    for family in cases.values():
        verdict = family_verdict(family)
        if verdict != "pass":
            troubled[verdict].append(_named(family, verdict))
    red = _listed(troubled["fail"], "failed")
    if broken := [rule.id for rule in rules if rule.verdict == "fail"]:
        red.append(f"The agent broke {counted(len(broken), 'house rule')}: {first_few(broken, 5)}.")
    red += also_red
    undecided = _listed(troubled["error"], "could not be run") + _listed(troubled["indeterminate"], "could not be told")
    if untold := [rule.id for rule in rules if rule.verdict not in ("pass", "fail")]:
        undecided.append(
            f"{counted(len(untold), 'house rule')} could not be told in some trial: {first_few(untold, 5)}."
        )
    if not any(outcome.verdict == "pass" and not outcome.house_rule for outcome in outcomes):
        undecided.append("No case passed.")
    if red:
        return "red", red + undecided
    if undecided:
        return "undecided", undecided
    return "green", [_green_reason(len(cases), outcomes)]


def _named(family: Sequence[Outcome], verdict: Verdict) -> str:
    """A case's id, with the variants at fault if it is only they that ended so."""
    case = family[0]
    if case.verdict == verdict:
        return case.id
    variants = [one.id for one in family if one.verdict == verdict]
    noun = "variant" if len(variants) == 1 else "variants"
    return f"{case.id} (in its {noun} {first_few(variants, 2)})"


def _listed(names: list[str], what: str) -> list[str]:
    return [f"{counted(len(names), 'blocking case')} {what}: {first_few(names, 5)}."] if names else []


def _green_reason(blocking: int, outcomes: Sequence[Outcome]) -> str:
    reason = "No case in this run can block."
    if blocking:
        reason = f"Every blocking case passed ({blocking} of {blocking})."
    verdicts = overall_verdicts([one for one in outcomes if not one.house_rule])
    if let_through := sum(verdict != "pass" for verdict in verdicts.values()):
        reason += f" {counted(let_through, 'other case')} did not pass, without blocking."
    rules = [one.verdict for one in outcomes if one.house_rule]
    if held := rules.count("pass"):
        reason += f" {counted(held, 'house rule')} held."
    if len(rules) > held:
        reason += f" {counted(len(rules) - held, 'house rule')} did not hold, without blocking."
    return reason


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
