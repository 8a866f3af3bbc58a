from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.suites import save_suite
from triage.core.schedule import zone_names
from triage.forms.suites import SuiteForm
from triage.models.people import Role
from triage.queries.agents import list_agents
from triage.queries.suites import get_suite
from triage.views.base import BOTH, Request, done, route
from triage.views.editing import edits


def suite_new(request: Request) -> HttpResponse:
    return suite_edit(request, None)


def _stored(request: Request, pk: int | None) -> SuiteForm:
    return SuiteForm(request.project, None if pk is None else get_suite(request.project, pk))


@edits(_stored)
def suite_edit(request: Request, pk: int | None) -> HttpResponse:
    found = None if pk is None else get_suite(request.project, pk)
    if request.method == "POST":
        form = SuiteForm(request.project, found, request.POST)
        saved = save_suite(by=request.member, settings=form.settings(), agents=form.chosen_agents(), suite=found)
        return done(request, saved.get_absolute_url(), "The suite was saved.")
    context = {"form": SuiteForm(request.project, found), "suite": found, "zones": zone_names()}
    return render(request, "suites/edit.html", context | {"has_agents": list_agents(request.project).exists()})


urlpatterns = [
    route("suites/new/", suite_new, Role.AUTHOR, BOTH),
    route("suites/<int:pk>/edit/", suite_edit, Role.AUTHOR, BOTH),
]
