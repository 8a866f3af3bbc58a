from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from triage.core.results.columns import ColumnComparison
from triage.core.results.comparison import HEADINGS, count_jumped
from triage.forms.base import cleaned
from triage.forms.runs import CompareForm
from triage.models.runs import Run
from triage.queries.comparisons import changes_at, compare_case, compare_columns, largest_jumps
from triage.queries.lookup import one
from triage.queries.runs import get_run, results_by_key
from triage.views.base import Request, page_of, route

_ALWAYS_COUNTED = ("regressed", "fixed", "still_failing", "changed")
_JUMPS_SHOWN = 20


def compare(request: Request) -> HttpResponse:
    form = CompareForm(request.project, request.GET)
    context: dict[str, Any] = {"form": form}
    if form.has_enough:
        values = cleaned(form)
        pks, runs = (values["before"], values["after"]), request.project.runs.all()
        before, after = (one(runs, f"run {pk}", pk=pk) for pk in pks)
        found = compare_columns(before, after, values["jump_percent"])
        context |= {"before": before, "after": after, "comparison": found} | _changes(request, found, before, after)
    return render(request, "comparisons/runs.html", context)


def _changes(request: Request, found: ColumnComparison, before: Run, after: Run) -> dict[str, Any]:
    shown = request.GET.get("show")
    kinds = [kind for kind in HEADINGS if kind == shown or (not shown and kind != "still_passing")]
    page = page_of(request, found.rows(kinds))
    jumps, changes = largest_jumps(after, found, _JUMPS_SHOWN), changes_at(before, after, page.rows)
    keys = [jump.id for jump in jumps] + [key for change, _ in changes for key in (change.id, change.parent)]
    titles = {key: result.title for run in (before, after) for key, result in results_by_key(run, keys).items()}
    rows = []
    for change, new in changes:
        title, parent_title = (titles.get(key, key) for key in (change.id, change.parent))
        rows.append((change, HEADINGS[change.kind], new, title, parent_title))
    return {
        "page": page,
        "shown": shown,
        "jumped": count_jumped(found.jumps),
        "jumps": [(jump, titles.get(jump.id, jump.id)) for jump in jumps],
        "rows": rows,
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
