from typing import Annotated, Literal

from ninja import Router
from pydantic import Field

from triage.actions.gaps import fill_gap
from triage.api.base import ApiRequest, Body
from triage.api.cases import case_json
from triage.core.errors import InvalidInput
from triage.core.values import Json, JsonObject
from triage.queries.cases import get_case
from triage.queries.gaps import OpenGap, get_gap, open_gaps

router = Router(tags=["cases"])


class FillBody(Body):
    gap: Annotated[str, Field(description="Its id, from the list of gaps.")]
    source: Annotated[Literal["session", "backend", "success"] | None, Field(description="One of its offers.")] = None
    result: Json = None
    error: Annotated[str, Field(min_length=1)] | None = None
    base_version: int
    base_revision: Annotated[int | None, Field(description="Refuse it if the draft was saved since.")] = None
    reason: str = ""


def _gap_json(one: OpenGap) -> JsonObject:
    gap = one.gap
    return {
        "id": gap.id,
        "tool": gap.call.tool,
        "args": gap.call.args,
        "after": [pattern.to_json() for pattern in gap.after],
        "times": gap.times,
        "cause": gap.call.gap_cause,
        "offers": [{"source": offer.source, "fixture": offer.fixture.to_json()} for offer in one.offers],
    }


@router.get("/cases/{case_id}/gaps")
def gaps(request: ApiRequest, case_id: str) -> JsonObject:
    """The calls of recent runs that the newest version does not answer: the hundred most frequent."""
    found = open_gaps(get_case(request.project, case_id))
    return {"count": len(found), "items": [_gap_json(one) for one in found[:100]]}


@router.post("/cases/{case_id}/gaps")
def fill(request: ApiRequest, case_id: str, body: FillBody) -> JsonObject:
    case = get_case(request.project, case_id)
    if [bool(body.source), "result" in body.model_fields_set, bool(body.error)].count(True) != 1:
        raise InvalidInput('Give one of "source", "result" and "error".')
    one = get_gap(case, body.gap)
    if body.source:
        fixture = one.offered(body.source)
    else:
        fixture = one.gap.fixture(one.gap.call.answered(body.error or body.result, marked_failed=bool(body.error)))
    seen = body.model_dump(include={"base_version", "base_revision", "reason"})
    fill_gap(by=request.member, case=case, fixture=fixture, **seen)
    return case_json(case)
