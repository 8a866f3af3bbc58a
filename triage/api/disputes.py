from ninja import Query, Router

from triage.actions.comments import reply_in_dispute
from triage.actions.reviews import settle_dispute
from triage.api.base import ApiRequest, Body, Paging
from triage.api.cases import case_json
from triage.api.comments import comment_json
from triage.core.values import JsonObject
from triage.models.reviews import Review
from triage.queries.cases import get_case
from triage.queries.comments import replies_in
from triage.queries.disputes import story_of
from triage.queries.reviews import disputes_seen_by, get_dispute

router = Router(tags=["reviews"])


class SettlementBody(Body):
    upheld: bool
    reason: str


class ReplyBody(Body):
    text: str


def _dispute_json(dispute: Review) -> JsonObject:
    return {
        "id": dispute.pk,
        "case": dispute.proposal.case.key,
        "version": dispute.proposal.version.number,
        "subject": dispute.proposal.kind,
        "reviewer": dispute.reviewer.username,
        "comment": dispute.comment,
        "ending": dispute.ending or None,
        "settled_by": dispute.settled_by.username if dispute.settled_by else None,
        "settlement": dispute.settlement or None,
    }


@router.get("/disputes")
def disputes(request: ApiRequest, paging: Query[Paging], ended: bool = False) -> JsonObject:
    return paging.of(disputes_seen_by(request.member, ended=ended, to_settle=True), _dispute_json)


@router.get("/disputes/{int:dispute_id}")
def dispute(request: ApiRequest, dispute_id: int) -> JsonObject:
    story = story_of(request.member, dispute_id)
    return _dispute_json(story.dispute) | {
        "proposed_by": story.dispute.proposal.proposed_by.username,
        "reason": story.dispute.proposal.reason,
        "replies": [*map(comment_json, replies_in(story.dispute))],
        "replaced_by_version": story.replacement.number if story.replacement else None,
    }


@router.post("/disputes/{int:dispute_id}/replies")
def reply(request: ApiRequest, dispute_id: int, body: ReplyBody) -> JsonObject:
    found = story_of(request.member, dispute_id).dispute
    return comment_json(reply_in_dispute(by=request.member, dispute=found, text=body.text))


@router.post("/disputes/{int:dispute_id}/settle")
def settle(request: ApiRequest, dispute_id: int, body: SettlementBody) -> JsonObject:
    found = get_dispute(request.project, dispute_id)
    settle_dispute(by=request.member, dispute=found, upheld=body.upheld, reason=body.reason)
    return case_json(get_case(request.project, found.proposal.case.key))
