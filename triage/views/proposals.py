from datetime import timedelta
from typing import Any

from django.http import HttpResponse
from django.utils import timezone

from triage.actions.proposals import (
    MARK_DAYS,
    lift_known_failure,
    propose_known_failure,
    propose_retirement,
    withdraw_proposal,
)
from triage.forms.base import cleaned
from triage.forms.reviews import KnownFailureForm, RetirementForm
from triage.models.cases import Case
from triage.models.people import Role
from triage.queries.cases import get_case
from triage.queries.people import member_named, members_of
from triage.views.base import POST, Request, done, route


def proposals_context(request: Request) -> dict[str, Any]:
    return {"people": members_of(request.project), "mark_until": timezone.now().date() + timedelta(days=MARK_DAYS)}


def retire_as_posted(request: Request, key: str) -> Case:
    case, values = get_case(request.project, key), cleaned(RetirementForm(request.POST))
    successor = get_case(request.project, values["successor"]) if values["successor"] else None
    propose_retirement(by=request.member, case=case, reason=values["reason"], successor=successor)
    return case


def case_retire(request: Request, key: str) -> HttpResponse:
    url = retire_as_posted(request, key).get_absolute_url()
    return done(request, url, "Retirement is proposed. The case stays in force until it is approved.")


def case_mark(request: Request, key: str) -> HttpResponse:
    case, values = get_case(request.project, key), cleaned(KnownFailureForm(request.POST))
    owner = member_named(request.project, values.pop("owner"))
    propose_known_failure(by=request.member, case=case, owner=owner, **values)
    return done(request, case.get_absolute_url(), "The known-failure mark is proposed. It counts once it is approved.")


def case_unmark(request: Request, key: str) -> HttpResponse:
    case = get_case(request.project, key)
    lift_known_failure(by=request.member, case=case)
    return done(request, case.get_absolute_url(), "The mark is lifted, and the case blocks again.")


def proposal_withdraw(request: Request, key: str, kind: str) -> HttpResponse:
    case = get_case(request.project, key)
    withdraw_proposal(by=request.member, case=case, kind=kind)
    return done(request, case.get_absolute_url(), "The proposal was withdrawn.")


urlpatterns = [
    route("case/<key>/retire/", case_retire, Role.AUTHOR, POST),
    route("case/<key>/known-failure/", case_mark, Role.AUTHOR, POST),
    route("case/<key>/known-failure/lift/", case_unmark, Role.AUTHOR, POST),
    route("case/<key>/proposals/<kind>/withdraw/", proposal_withdraw, Role.AUTHOR, POST),
]
