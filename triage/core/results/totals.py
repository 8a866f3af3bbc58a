"""A run's figures beyond its gate."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import fsum

from triage.core.cases.case import WEIGHTS
from triage.core.results.families import overall_verdicts
from triage.core.results.gate import Standing
from triage.core.values import JsonObject


def verdict_counts(standings: Iterable[Standing]) -> dict[str, int]:
    return dict(Counter(standing.verdict for standing in standings))


def with_variants_in(standings: Sequence[Standing]) -> list[Standing]:
    """One standing for each case, with the worst of its own verdict and its variants'."""
    overall = overall_verdicts([standing.outcome for standing in standings])
    return [replace(one, verdict=overall[one.case.id]) for one in standings if one.case.id in overall]


def totals(standings: Sequence[Standing], usages: Sequence[Mapping[str, float]]) -> JsonObject:
    """A case counts once, with its variants. `usages` are those of the trials that really called the agent."""
    cases = with_variants_in(standings)
    by_weight = sorted(cases, key=lambda standing: -WEIGHTS[standing.case.severity])
    rules = verdict_counts(standing for standing in standings if standing.case.house_rule)
    return ({"house_rules": rules} if rules else {}) | {
        "by_severity": _counts_by(by_weight, "severity"),
        "by_bucket": dict(sorted(_counts_by(cases, "bucket").items())),
        "flaky": sum(bool(standing.passes and standing.failures) for standing in cases),
        "variants": verdict_counts(standing for standing in standings if standing.case.parent),
        "usage": {name: figure for name in ("cost_usd", "tokens", "seconds") if (figure := _figure(usages, name))},
    }


def _counts_by(standings: Sequence[Standing], field: str) -> dict[str, dict[str, int]]:
    groups: dict[str, list[Standing]] = defaultdict(list)
    for standing in standings:
        groups[getattr(standing.case, field) or ""].append(standing)
    return {name: verdict_counts(group) for name, group in groups.items()}


def _figure(usages: Sequence[Mapping[str, float]], name: str) -> JsonObject | None:
    """With the number of trials that reported it: a total of some is not the total."""
    if not (values := [usage[name] for usage in usages if name in usage]):
        return None
    total = fsum(values)
    return {"total": round(total, 8), "mean": round(total / len(values), 8), "trials": len(values)}
