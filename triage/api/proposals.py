from datetime import date
from typing import Literal

from ninja import Router

from triage.actions.proposals import lift_known_failure, propose_known_failure, propose_retirement, withdraw_proposal
from triage.api.base import ApiRequest, Body
from triage.api.cases import case_json
from triage.core.values import JsonObject
from triage.queries.cases import get_case
from triage.queries.people import member_named

router = Router(tags=["reviews"])


class RetirementBody(Body):
    reason: str
    successor: str | None = None


class KnownFailureBody(Body):
    reason: str
    owner: str | None = None
    until: date | None = None


@router.post("/cases/{case_id}/retirement")
def retire(request: ApiRequest, case_id: str, body: RetirementBody) -> JsonObject:
    case = get_case(request.project, case_id)
    successor = get_case(request.project, body.successor) if body.successor else None
    propose_retirement(by=request.member, case=case, reason=body.reason, successor=successor)
    return case_json(case)


@router.post("/cases/{case_id}/known-failure")
def mark_known_failure(request: ApiRequest, case_id: str, body: KnownFailureBody) -> JsonObject:
    case = get_case(request.project, case_id)
    owner = member_named(request.project, body.owner) if body.owner else None
    propose_known_failure(by=request.member, case=case, reason=body.reason, owner=owner, until=body.until)
    return case_json(case)


@router.delete("/cases/{case_id}/known-failure")
def lift(request: ApiRequest, case_id: str) -> JsonObject:
    case = get_case(request.project, case_id)
    lift_known_failure(by=request.member, case=case)
    return case_json(case)


@router.delete("/cases/{case_id}/proposals/{subject}")
def withdraw(request: ApiRequest, case_id: str, subject: Literal["retirement", "known_failure"]) -> JsonObject:
    case = get_case(request.project, case_id)
    withdraw_proposal(by=request.member, case=case, kind=subject)
    return case_json(case)
