from typing import Literal

from ninja import Query, Router

from triage.actions.reviews import review_case, submit_case
from triage.api.base import ApiRequest, Body, Paging
from triage.api.cases import case_json
from triage.core.cases.sentences import describe_expect
from triage.core.edits.describe import Effect, describe_changes
from triage.core.values import JsonObject
from triage.models.people import Member
from triage.models.reviews import Kind, Proposal, Review
from triage.queries.cases import get_case, get_version
from triage.queries.dead_ends import dead_end
from triage.queries.inbox import inbox_item, inbox_of
from triage.queries.reviews import ReviewTally, baseline_of, tallies_on

router = Router(tags=["reviews"])


class ReviewBody(Body):
    version: int
    verdict: Literal["approve", "dispute"]
    comment: str | None = None
    subject: Kind = Kind.VERSION


@router.post("/cases/{case_id}/submit")
def submit(request: ApiRequest, case_id: str) -> JsonObject:
    case = get_case(request.project, case_id)
    version = submit_case(by=request.member, case=case)
    stuck = dead_end(tallies_on(version)[0], request.project)
    return case_json(case) | ({"warnings": [stuck]} if stuck else {})


@router.post("/cases/{case_id}/reviews")
def review(request: ApiRequest, case_id: str, body: ReviewBody) -> JsonObject:
    case, comment = get_case(request.project, case_id), body.comment or ""
    review_case(
        by=request.member, case=case, number=body.version, verdict=body.verdict, comment=comment, kind=body.subject
    )
    return case_json(case)


def _review_json(review: Review) -> JsonObject:
    return {
        "id": review.pk,
        "reviewer": review.reviewer.username,
        "verdict": review.verdict,
        "comment": review.comment,
        "past_hole": review.past_hole or None,
        "ending": review.ending or None,
    }


def _tally_json(member: Member, standing: ReviewTally) -> JsonObject:
    """`approvals` and `reviews` are null until the caller has given their own verdict."""
    proposal, hidden = standing.proposal, standing.is_hidden_from(member)
    return {
        "subject": proposal.kind,
        "version": proposal.version.number,
        "status": proposal.status,
        "proposed_by": proposal.proposed_by.username,
        "reason": proposal.reason,
        "needed": standing.needed,
        "approvals": None if hidden else len(standing.signers),
        "reviews": None if hidden else [*map(_review_json, standing.reviews)],
    }


@router.get("/cases/{case_id}/reviews")
def reviews_of_case(request: ApiRequest, case_id: str, version: int | None = None) -> JsonObject:
    """What a reviewer reads on the card."""
    case = get_case(request.project, case_id)
    found = get_version(case, version or case.latest.number)
    baseline = baseline_of(found)
    return {
        "version": found.number,
        "compared_with": baseline.number if baseline else None,
        "changes": [change.to_json() for change in describe_changes(baseline.spec, found.spec)] if baseline else [],
        "checks": [{"ref": one.ref, "sentence": one.text} for one in describe_expect(found.spec.expect)],
        "proposals": [_tally_json(request.member, standing) for standing in tallies_on(found)],
    }


@router.get("/reviews")
def inbox(request: ApiRequest, paging: Query[Paging]) -> JsonObject:
    """What waits for the caller's review."""

    def item_json(proposal: Proposal) -> JsonObject:
        item = inbox_item(request.member, proposal)
        loosens = item.effect is not Effect.HARMLESS or bool(item.marks)
        return {"case": proposal.case.key, "loosens": loosens} | _tally_json(request.member, item.tally)

    return paging.of(inbox_of(request.member), item_json)
