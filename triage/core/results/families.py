"""A case together with its variants. Every count of cases, and every case's result over time, is of these."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from triage.core.results.grading import Verdict

WORST_FIRST: tuple[Verdict, ...] = ("fail", "error", "indeterminate", "pass")


class Outcome(NamedTuple):
    """How one case or variant ended."""

    id: str
    parent: str
    verdict: Verdict
    house_rule: bool = False


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=WORST_FIRST.index)


def families(outcomes: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    """By the case's id: the case, then its variants. A variant whose case is not here stands for itself."""
    found = {outcome.id: [outcome] for outcome in outcomes if not outcome.parent}
    cases = set(found)
    for outcome in outcomes:
        if outcome.parent in cases:
            found[outcome.parent].append(outcome)
        elif outcome.parent:
            found[outcome.id] = [outcome]
    return found


def family_verdict(family: Sequence[Outcome]) -> Verdict:
    # Most cases have no variant, and the overview asks this of every case.
    if len(family) == 1:
        return family[0].verdict
    return worst(one.verdict for one in family)


def overall_verdicts(outcomes: Sequence[Outcome]) -> dict[str, Verdict]:
    """By the case's id, the worst of its own verdict and its variants'."""
    return {key: family_verdict(family) for key, family in families(outcomes).items()}
