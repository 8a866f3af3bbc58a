"""One action on many cases. A case that is refused does not stop the others."""

from ninja import Router

from triage.actions.bulk import BulkResult, Pick, approve_cases, assign_cases, repair_cases, submit_cases, tag_cases
from triage.api.base import ApiRequest, Body
from triage.core.values import JsonObject
from triage.queries.people import member_named

router = Router(tags=["cases"])


class Seen(Body):
    id: str
    version: int


class CasesBody(Body):
    cases: list[str | Seen]

    @property
    def picks(self) -> list[Pick]:
        return [Pick(one) if isinstance(one, str) else Pick(one.id, one.version) for one in self.cases]


class TagBody(CasesBody):
    add: list[str] = []
    remove: list[str] = []
    reason: str = ""


class RepairsBody(CasesBody):
    reason: str = ""


class AssignBody(CasesBody):
    owner: str | None


class ApprovalsBody(Body):
    cases: list[Seen]
    comment: str = ""


def _outcome_json(outcome: BulkResult) -> JsonObject:
    refused = [{"id": key, "reason": reason} for key, reason in outcome.refused.items()]
    return {"done": outcome.done, "unchanged": outcome.unchanged, "refused": refused}


@router.post("/bulk/tag")
def tag(request: ApiRequest, body: TagBody) -> JsonObject:
    outcome = tag_cases(by=request.member, picks=body.picks, add=body.add, remove=body.remove, reason=body.reason)
    return _outcome_json(outcome)


@router.post("/bulk/assign")
def assign(request: ApiRequest, body: AssignBody) -> JsonObject:
    owner = member_named(request.project, body.owner) if body.owner else None
    return _outcome_json(assign_cases(by=request.member, picks=body.picks, owner=owner))


@router.post("/bulk/submit")
def submit(request: ApiRequest, body: CasesBody) -> JsonObject:
    return _outcome_json(submit_cases(by=request.member, picks=body.picks))


@router.post("/bulk/approve")
def approve(request: ApiRequest, body: ApprovalsBody) -> JsonObject:
    picks = [Pick(one.id, one.version) for one in body.cases]
    return _outcome_json(approve_cases(by=request.member, picks=picks, comment=body.comment))


@router.post("/bulk/repair")
def repair(request: ApiRequest, body: RepairsBody) -> JsonObject:
    """Close the holes of approved cards, each as a new version that is submitted for review."""
    return _outcome_json(repair_cases(by=request.member, picks=body.picks, reason=body.reason))
