import json
from collections.abc import Sequence
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.run_requests import RunRequest
from triage.actions.suites import delete_suite
from triage.models.people import Role
from triage.models.runs import Run
from triage.queries.cases import names_of
from triage.queries.suites import (
    get_suite,
    grid_keys,
    grid_rows,
    grid_runs,
    list_suites,
    progress_stamp,
    runs_by_agent,
    state_of,
)
from triage.views.base import POST, Request, done, page_of, route, rows_needed
from triage.views.operations import start_or_hand_over


def suites(request: Request) -> HttpResponse:
    page = page_of(request, list_suites(request.project))
    return render(request, "suites/list.html", {"page": page, "states": [state_of(one) for one in page.rows]})


def suite(request: Request, pk: int) -> HttpResponse:
    """The open page asks again every few seconds, saying what it shows. It is sent only the parts that have changed."""
    found = get_suite(request.project, pk)
    stamp = progress_stamp(found)  # first, so that what happens while the page is made is not taken as seen
    if request.htmx and request.headers.get("Golden-Progress") == stamp:
        return HttpResponse(status=204)
    state = state_of(found)
    agent = next((side.agent for side in state.sides if str(side.agent.pk) == request.GET.get("agent")), None)
    runs = [] if state.fault else grid_runs(found, agent)
    grid_stamp = ",".join(str(run.pk) for run in runs)
    context = {
        "state": state,
        "suite": found,
        "agent": agent,
        "runs": runs,
        "going": any(side.going for side in state.sides),
        "shown": json.dumps({"Golden-Progress": stamp, "Golden-Grid": grid_stamp}),
    }
    if not (request.htmx and runs and request.headers.get("Golden-Grid") == grid_stamp):
        context |= _grid(request, runs)
    return render(request, "suites/detail.html#body" if request.htmx else "suites/detail.html", context)


def _grid(request: Request, runs: Sequence[Run]) -> dict[str, Any]:
    page = page_of(request, grid_keys(runs, rows_needed(request)))
    groups = runs_by_agent(runs)
    cells = [grid_rows(group, page.rows) for group in groups]
    names = names_of(request.project, page.rows)
    rows = [(key, names[key], [group[key] for group in cells]) for key in page.rows]
    return {"page": page, "groups": groups, "rows": rows}


def suite_start(request: Request, pk: int) -> HttpResponse:
    return start_or_hand_over(request, RunRequest(suite=get_suite(request.project, pk).pk))


def suite_delete(request: Request, pk: int) -> HttpResponse:
    delete_suite(by=request.member, suite=get_suite(request.project, pk))
    return done(request, request.project.url("suites"), "The suite was deleted. Its runs are kept.")


urlpatterns = [
    route("suites/", suites),
    route("suites/<int:pk>/", suite),
    route("suites/<int:pk>/start/", suite_start, Role.AUTHOR, POST),
    route("suites/<int:pk>/delete/", suite_delete, Role.AUTHOR, POST),
]
