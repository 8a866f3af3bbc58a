from math import inf
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from triage.core.comparison import HEADINGS, Comparison
from triage.forms.base import cleaned
from triage.forms.runs import CompareForm
from triage.models.runs import Run
from triage.queries.comparisons import compare_case, compare_runs
from triage.queries.runs import get_run
from triage.views.base import Request, page_of, route

_ALWAYS_COUNTED = ("regressed", "fixed", "still_failing", "changed")
_JUMPS_SHOWN = 20
_PLACES = {kind: place for place, kind in enumerate(HEADINGS)}


def compare(request: Request) -> HttpResponse:
    form = CompareForm(request.project, request.GET)
    context: dict[str, Any] = {"form": form}
    if form.has_enough:
        values = cleaned(form)
        before, after = (get_run(request.project, values[side]) for side in ("before", "after"))
        found = compare_runs(before, after, values["jump_percent"])
        context |= {"before": before, "after": after, "comparison": found} | _changes(request, found, after)
    return render(request, "comparisons/runs.html", context)


def _changes(request: Request, found: Comparison, after: Run) -> dict[str, Any]:
    shown = request.GET.get("show")
    changes = [c for c in found.changes if c.kind == shown or (not shown and c.kind != "still_passing")]
    changes.sort(key=lambda change: (_PLACES[change.kind], change.parent or change.id, bool(change.parent)))
    page = page_of(request, changes)
    listed = after.results.filter(key__in=[change.id for change in page.rows]).select_related("version")
    results = {result.key: result for result in listed}
    return {
        "page": page,
        "shown": shown,
        "jumps": sorted(found.jumps, key=lambda jump: -(jump.percent or inf))[:_JUMPS_SHOWN],
        "rows": [(change, HEADINGS[change.kind], results.get(change.id)) for change in page.rows],
        "tiles": [(kind, HEADINGS[kind], n) for kind, n in found.counts.items() if n or kind in _ALWAYS_COUNTED],
    }


def case_compared(request: Request, pk: int, baseline: int, key: str) -> HttpResponse:
    before, after = get_run(request.project, baseline), get_run(request.project, pk)
    found = compare_case(before, after, key, (request.GET.get("before_trial", ""), request.GET.get("after_trial", "")))
    sides = list(zip(("Baseline", "New"), found.results, found.trials, strict=True))
    context = {"before": before, "after": after, "found": found, "sides": sides, "parting": found.parting}
    return render(request, "comparisons/case.html", context | {"heading": HEADINGS[found.change.kind]})


urlpatterns = [
    route("runs/compare/", compare),
    route("runs/<int:pk>/compare/<int:baseline>/case/<key>/", case_compared),
]
