"""A run's results as its page lists them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from django.db.models import Case, Count, Exists, OuterRef, Q, QuerySet, When

from triage.models.runs import OVERALL, Result, Run

Counts: TypeAlias = dict[str, dict[str, int]]

FILTERS = ("verdict", "severity", "bucket", "intent")


def listed_results(run: Run, wanted: Mapping[str, str]) -> QuerySet[Result]:
    """Worst first. A variant is listed by itself only if its parent is not in the run."""
    results = run.results.filter(Q(parent="") | ~Exists(run.results.filter(key=OuterRef("parent"))))
    results = results.alias(ended=OVERALL)
    for name in FILTERS:
        if name in wanted:
            results = results.filter(**{"ended" if name == "verdict" else name: wanted[name]})
    if "flaky" in wanted:
        results = results.filter(flaky=True)
    if "outage" in wanted:
        results = results.filter(passes_an_outage=True, variants_verdict="")
    by_verdict = [When(ended=verdict, then=n) for n, verdict in enumerate(("fail", "error", "indeterminate"))]
    rank = Case(*by_verdict, When(verdict="", then=4), When(flaky=True, then=5), default=9)
    return results.order_by(rank, "-blocks", "id").prefetch_related("version")


def with_their_variants(run: Run, results: Sequence[Result]) -> list[tuple[Result, list[Result]]]:
    found: dict[str, list[Result]] = defaultdict(list)
    variants = run.results.exclude(parent="").filter(parent__in=[result.key for result in results]).order_by("id")
    for variant in variants.only("run", "key", "parent", "verdict", "summary"):
        found[variant.parent].append(variant)
    return [(result, found[result.key]) for result in results]


def count_outage_passes(run: Run) -> int:
    return listed_results(run, {"outage": "1"}).count()


def counts_by_intent(run: Run) -> Counts:
    """Most troubled first. Counted on request, since an intent is a case's text and must go with a purge."""
    counts: Counts = defaultdict(dict)
    cases = run.results.filter(parent="").annotate(ended=OVERALL)
    for intent, verdict, count in cases.values_list("intent", "ended").annotate(Count("id")):
        counts[intent][verdict] = count
    return dict(sorted(counts.items(), key=lambda item: (item[1].get("pass", 0) - sum(item[1].values()), item[0])))
