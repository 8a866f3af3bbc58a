"""The list of cases, and a case's card."""

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.cases import withdraw_version
from triage.core.catalogue import unknown_tool_warnings
from triage.forms.base import cleaned
from triage.forms.reviews import VersionForm
from triage.models.people import Role
from triage.queries.cases import get_case, get_version, list_cases
from triage.queries.overview import cases_by_state
from triage.queries.tools import project_catalogue
from triage.views.admission import admission_context
from triage.views.base import POST, Request, done, page_of, route
from triage.views.proposals import proposals_context
from triage.views.reviews import review_context


def cases(request: Request) -> HttpResponse:
    state = request.GET.get("state", "")
    page = page_of(request, list_cases(request.project, state=state))
    return render(request, "cases/list.html", {"page": page, "state": state, "states": cases_by_state(request.project)})


def case(request: Request, key: str, number: int | None = None) -> HttpResponse:
    found = get_case(request.project, key)
    version = get_version(found, number or found.latest.number)
    context = {
        "case": found,
        "version": version,
        "spec": version.spec,
        "is_latest": version.pk == found.latest.pk,
        "warnings": unknown_tool_warnings(version.spec, project_catalogue(request.project)),
        **review_context(request, version),
        **admission_context(request, version),
        **proposals_context(request),
    }
    return render(request, "cases/detail.html", context)


def case_versions(request: Request, key: str) -> HttpResponse:
    found = get_case(request.project, key)
    versions = found.versions.prefetch_related("editors").order_by("-number")
    return render(request, "cases/versions.html", {"case": found, "versions": versions})


def case_withdraw(request: Request, key: str) -> HttpResponse:
    found = get_case(request.project, key)
    withdraw_version(by=request.member, case=found, number=cleaned(VersionForm(request.POST))["version"])
    return done(request, found.get_absolute_url(), "Withdrawn. It stays readable under Versions.")


urlpatterns = [
    route("cases/", cases),
    route("case/<key>/", case),
    route("case/<key>/v<int:number>/", case),
    route("case/<key>/versions/", case_versions),
    route("case/<key>/withdraw/", case_withdraw, Role.AUTHOR, POST),
]
