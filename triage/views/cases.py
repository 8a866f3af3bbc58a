"""A case's card."""

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.cases import assign_case, duplicate_case, withdraw_version
from triage.core.cases.sentences import describe_trials
from triage.forms.base import cleaned
from triage.forms.reviews import OwnerForm, VersionForm
from triage.models.cases import Case, State, Version
from triage.models.people import Role
from triage.models.reviews import Kind
from triage.queries.cases import get_case, get_version
from triage.queries.house_rules import rules_in_force
from triage.queries.people import member_named
from triage.queries.recent_results import last_result
from triage.queries.reviews import unseen_by
from triage.queries.tools import project_catalogue
from triage.views.admission import admission_context
from triage.views.base import POST, Request, done, route
from triage.views.comments import comments_context
from triage.views.proposals import proposals_context
from triage.views.reviews import review_context


def case(request: Request, key: str, number: int | None = None) -> HttpResponse:
    found = get_case(request.project, key)
    version = get_version(found, number or found.latest.number)
    awaits_approval = version.pk == found.latest.pk and not version.approved_at and version.state != State.WITHDRAWN
    context = {
        "case": found,
        "version": version,
        "spec": version.spec,
        "is_latest": version.pk == found.latest.pk,
        "shown_state": _shown_state(request, found, version),
        "last_result": last_result(version),
        "trials": describe_trials(version.spec),
        "house_rules": rules_in_force(request.project),
        "catalogue": project_catalogue(request.project),
        "shows_standing": awaits_approval and not found.house_rule,
        **review_context(request, version),
        **comments_context(version),
        **admission_context(request, version),
        **proposals_context(request),
    }
    return render(request, "cases/detail.html", context)


def _shown_state(request: Request, case: Case, version: Version) -> str:
    """A disputed state would give away another reviewer's verdict."""
    if version.pk != case.latest.pk:
        return version.state
    return State.IN_REVIEW if unseen_by(request.member).filter(case=case, kind=Kind.VERSION).exists() else case.state


def case_versions(request: Request, key: str) -> HttpResponse:
    found = get_case(request.project, key)
    versions = found.versions.defer("body").prefetch_related("editors").order_by("-number")
    context = {"case": found, "versions": versions, "shown_state": _shown_state(request, found, found.latest)}
    return render(request, "cases/versions.html", context)


def case_duplicate(request: Request, key: str) -> HttpResponse:
    found = get_case(request.project, key)
    copy = duplicate_case(by=request.member, case=found, number=cleaned(VersionForm(request.POST))["version"])
    return done(request, copy.get_absolute_url(), f"This is a new draft, copied from {found.key}.")


def case_assign(request: Request, key: str) -> HttpResponse:
    found, name = get_case(request.project, key), cleaned(OwnerForm(request.POST))["owner"]
    assign_case(by=request.member, case=found, owner=member_named(request.project, name) if name else None)
    return done(request, found.get_absolute_url(), f"It now belongs to {found.owner or 'nobody'}.")


def case_withdraw(request: Request, key: str) -> HttpResponse:
    found = get_case(request.project, key)
    withdraw_version(by=request.member, case=found, number=cleaned(VersionForm(request.POST))["version"])
    return done(request, found.get_absolute_url(), "Withdrawn. It stays readable under Versions.")


urlpatterns = [
    route("case/<key>/", case),
    route("case/<key>/v<int:number>/", case),
    route("case/<key>/versions/", case_versions),
    route("case/<key>/duplicate/", case_duplicate, Role.AUTHOR, POST),
    route("case/<key>/assign/", case_assign, Role.AUTHOR, POST),
    route("case/<key>/withdraw/", case_withdraw, Role.AUTHOR, POST),
]
