from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.run_requests import RunRequest
from triage.actions.suites import delete_suite
from triage.models.people import Role
from triage.queries.suites import get_suite, grid_keys, grid_rows, grid_runs, list_suites, state_of
from triage.views.base import POST, Request, done, page_of, route, rows_needed
from triage.views.operations import start_or_hand_over


def suites(request: Request) -> HttpResponse:
    page = page_of(request, list_suites(request.project))
    return render(request, "suites/list.html", {"page": page, "states": [state_of(one) for one in page.rows]})


def suite(request: Request, pk: int) -> HttpResponse:
    state = state_of(get_suite(request.project, pk))
    agent = next((side.agent for side in state.sides if str(side.agent.pk) == request.GET.get("agent")), None)
    runs = [] if state.fault else grid_runs(state.suite, agent)
    page = page_of(request, grid_keys(runs, rows_needed(request)))
    context = {"state": state, "suite": state.suite, "agent": agent, "runs": runs, "page": page}
    context |= {"rows": grid_rows(runs, page.rows).items(), "going": any(side.going for side in state.sides)}
    return render(request, "suites/detail.html#body" if request.htmx else "suites/detail.html", context)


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
