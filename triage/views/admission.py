from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.admission import mark_until_fixed, start_admission, waive_admission
from triage.forms.base import cleaned
from triage.forms.reviews import ReasonForm
from triage.models.cases import Version
from triage.models.people import Role
from triage.queries.admission import admission_of, is_new_and_unmarked
from triage.queries.agents import current_agent
from triage.queries.cases import get_case
from triage.views.base import POST, Request, done, route


def admission_context(request: Request, version: Version) -> dict[str, Any]:
    admission = admission_of(version)
    return {
        "admission": admission,
        "current_agent": current_agent(request.project),
        "would_block": admission.state == "failed" and is_new_and_unmarked(version),
    }


def case_admission(request: Request, key: str) -> HttpResponse:
    """The card's admission panel, which asks for itself while the run is going."""
    case = get_case(request.project, key)
    context = {"case": case, "version": case.latest, "is_latest": True, **admission_context(request, case.latest)}
    context["is_update"] = context["shows_standing"] = "standing" in request.GET
    return render(request, "admission/_panel.html", context)


def case_admit(request: Request, key: str) -> HttpResponse:
    case = get_case(request.project, key)
    start_admission(by=request.member, case=case)
    return done(request, case.get_absolute_url())


def case_mark_until_fixed(request: Request, key: str) -> HttpResponse:
    case = get_case(request.project, key)
    mark_until_fixed(by=request.member, case=case)
    return done(request, case.get_absolute_url(), "The mark is proposed. Reviewers approve it along with the case.")


def case_waive(request: Request, key: str) -> HttpResponse:
    case = get_case(request.project, key)
    waive_admission(by=request.member, case=case, **cleaned(ReasonForm(request.POST)))
    return done(request, case.get_absolute_url(), "The run is waived. Reviewers will see your reason.")


urlpatterns = [
    route("case/<key>/admission/", case_admission),
    route("case/<key>/admission/run/", case_admit, Role.AUTHOR, POST),
    route("case/<key>/admission/mark/", case_mark_until_fixed, Role.AUTHOR, POST),
    route("case/<key>/admission/waive/", case_waive, Role.AUTHOR, POST),
]
