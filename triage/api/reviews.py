from typing import Literal

from ninja import Query, Router

from triage.actions.reviews import review_case, settle_dispute, submit_case
from triage.api.base import ApiRequest, Body, Paging
from triage.api.cases import case_json
from triage.core.values import JsonObject
from triage.models.reviews import Kind, Review
from triage.queries.cases import get_case
from triage.queries.reviews import get_dispute, open_disputes

router = Router(tags=["reviews"])


class ReviewBody(Body):
    version: int
    verdict: Literal["approve", "dispute"]
    comment: str | None = None
    subject: Kind = Kind.VERSION


class SettlementBody(Body):
    upheld: bool
    reason: str


@router.post("/cases/{case_id}/submit")
def submit(request: ApiRequest, case_id: str) -> JsonObject:
    case = get_case(request.project, case_id)
    submit_case(by=request.member, case=case)
    return case_json(case)


@router.post("/cases/{case_id}/reviews")
def review(request: ApiRequest, case_id: str, body: ReviewBody) -> JsonObject:
    case, comment = get_case(request.project, case_id), body.comment or ""
    review_case(
        by=request.member, case=case, number=body.version, verdict=body.verdict, comment=comment, kind=body.subject
    )
    return case_json(case)


def _dispute_json(dispute: Review) -> JsonObject:
    return {
        "id": dispute.pk,
        "case": dispute.proposal.case.key,
        "version": dispute.proposal.version.number,
        "subject": dispute.proposal.kind,
        "reviewer": dispute.reviewer.username,
        "comment": dispute.comment,
    }


@router.get("/disputes")
def disputes(request: ApiRequest, paging: Query[Paging]) -> JsonObject:
    return paging.of(open_disputes(request.project), _dispute_json)


@router.post("/disputes/{int:dispute_id}/settle")
def settle(request: ApiRequest, dispute_id: int, body: SettlementBody) -> JsonObject:
    dispute = get_dispute(request.project, dispute_id)
    settle_dispute(by=request.member, dispute=dispute, upheld=body.upheld, reason=body.reason)
    return case_json(get_case(request.project, dispute.proposal.case.key))
