"""Fragments that show a case's proof, and the conversations that are pinned to it."""

from django.http import HttpResponse
from django.shortcuts import render
from django_htmx.http import trigger_client_event

from triage.actions.pins import pin_example, unpin_example
from triage.core.values import storable_text
from triage.forms.base import cleaned
from triage.forms.cases import PinForm
from triage.models.people import Role
from triage.queries.cases import get_case, get_version
from triage.queries.evidence import CaseQuality
from triage.queries.pins import get_pin, get_trial, sessions_to_pin
from triage.queries.sessions import get_session
from triage.views.base import POST, Request, route


def case_evidence(request: Request, key: str, number: int) -> HttpResponse:
    case = get_case(request.project, key)
    version = get_version(case, number)
    context = {
        "evidence": CaseQuality(request.project, case, version.spec),
        "version": version,
        "is_update": "standing" in request.GET,
        "may_repair": request.member.can_write and version.pk == case.latest_id and not case.retirement_id,
    }
    return render(request, "proof/_body.html", context)


def trial_actions(request: Request, pk: int) -> HttpResponse:
    trial = get_trial(request.project, pk)
    case = trial.result.case
    has_gaps = any(call.no_fixture or call.from_backend for call in trial.transcript.calls)
    context = {"trial": trial, "case": case, "has_gaps": has_gaps, "pin": case.pins.filter(trial=trial).first()}
    return render(request, "editor/trial_actions.html", context | {"in_editor": "in_editor" in request.GET})


def trial_pin(request: Request, pk: int) -> HttpResponse:
    trial, should = get_trial(request.project, pk), cleaned(PinForm(request.POST))["should"]
    pin_example(by=request.member, case=trial.result.case, example=trial, should_pass=should == "pass")
    return _changed(trial_actions(request, pk))


def pin_search(request: Request, key: str) -> HttpResponse:
    sessions = sessions_to_pin(request.project, storable_text(request.GET.get("words", "")))
    return render(request, "proof/_pins.html#found", {"case": get_case(request.project, key), "sessions": sessions})


def session_pin(request: Request, key: str, pk: int) -> HttpResponse:
    case, session = get_case(request.project, key), get_session(request.project, pk)
    should = cleaned(PinForm(request.POST))["should"]
    pin_example(by=request.member, case=case, example=session, should_pass=should == "pass")
    return _changed(HttpResponse(status=204))


def pin_remove(request: Request, key: str, pk: int) -> HttpResponse:
    unpin_example(by=request.member, pin=get_pin(get_case(request.project, key), pk))
    return _changed(HttpResponse(status=204))


def _changed(response: HttpResponse) -> HttpResponse:
    return trigger_client_event(response, "evidence-changed")


urlpatterns = [
    route("case/<key>/v<int:number>/evidence/", case_evidence),
    route("case/<key>/pins/search/", pin_search, Role.AUTHOR),
    route("case/<key>/pins/session/<int:pk>/", session_pin, Role.AUTHOR, POST),
    route("case/<key>/pins/<int:pk>/remove/", pin_remove, Role.AUTHOR, POST),
    route("trials/<int:pk>/actions/", trial_actions),
    route("trials/<int:pk>/pin/", trial_pin, Role.AUTHOR, POST),
]
