from collections import defaultdict
from typing import Annotated, Literal

from django.http import Http404
from ninja import Query, Router
from pydantic import Field

from triage.actions.decisions import Ruling, decide_group, undo_decision
from triage.actions.groups import merge_groups, move_out
from triage.actions.rounds import close_round, open_round
from triage.api.base import ApiRequest, Body, Paging
from triage.core.batches import batched
from triage.core.values import JsonObject
from triage.models.rounds import Decision, Lack, Outcome, Round
from triage.queries.failure_modes import get_mode
from triage.queries.groups import QueueRow, queue_of, rows_of
from triage.queries.rounds import current_round, get_decision, get_group, get_round, list_rounds
from triage.queries.sessions import session_by_key

router = Router(tags=["triage"])


class DecisionBody(Body):
    outcome: Literal["new_mode", "known_mode", "not_a_failure", "not_worth", "later"]
    name: Annotated[str, Field(description="For new_mode.")] = ""
    mode: Annotated[int | None, Field(description="For known_mode: the failure mode's id.")] = None
    lack: Annotated[Lack | None, Field(description="For not_worth: the test that it fails.")] = None
    revision: Annotated[int | None, Field(description="The group's, as it was read.")] = None


class MoveBody(Body):
    session: str


class MergeBody(Body):
    into: int


def _summary_json(round_: Round) -> JsonObject:
    owner = round_.owner.username if round_.owner else None
    times = {"opened_at": round_.opened_at, "closed_at": round_.closed_at}
    return {"number": round_.number, "status": round_.status, "owner": owner, **times}


def _decision_json(decision: Decision) -> JsonObject:
    what = {"outcome": decision.outcome, "mode": decision.mode_id, "lack": decision.lack or None}
    return {"id": decision.pk, "by": decision.by.username, **what, "sessions": decision.size, "at": decision.at}


def _group_json(row: QueueRow, sessions: list[str]) -> JsonObject:
    mode, case = row.mark.mode, row.mark.case
    return {
        "id": row.group.pk,
        "revision": row.group.revision,
        "sessions": sessions,
        "why": row.why,
        "mark": {"kind": row.mark.kind, "mode": mode.pk if mode else None, "case": case.key if case else None},
        "cases": [made.key for made in row.cases],
        "decision": row.decision.pk if row.decision else None,
    }


def _round_json(round_: Round) -> JsonObject:
    """Groups by rank, and in each the most typical session first."""
    queue, sessions = queue_of(round_), defaultdict(list)
    for group, key in round_.entries.order_by("-typicality", "id").values_list("group", "session__key"):
        sessions[group].append(key)
    rows = [row for places in batched(queue, 500) for row in rows_of(places)]
    return _summary_json(round_) | {
        "groups": [_group_json(row, sessions[row.group.pk]) for row in rows],
        "decisions": [*map(_decision_json, round_.decisions.select_related("by").order_by("id"))],
        **({"error": round_.trouble} if round_.trouble else {}),
    }


@router.post("/rounds")
def open_now(request: ApiRequest) -> JsonObject:
    """Opens a round. If one is open already, it takes in the sessions flagged since."""
    return _round_json(open_round(by=request.member))


@router.get("/rounds")
def rounds(request: ApiRequest, paging: Query[Paging]) -> JsonObject:
    return paging.of(list_rounds(request.project), _summary_json)


@router.get("/rounds/current")
def current(request: ApiRequest) -> JsonObject:
    if (round_ := current_round(request.project)) is None:
        raise Http404("No round is open. POST to /rounds to open one.")
    return _round_json(round_)


@router.get("/rounds/{int:number}")
def one_round(request: ApiRequest, number: int) -> JsonObject:
    return _round_json(get_round(request.project, number))


@router.post("/rounds/{int:number}/close")
def close(request: ApiRequest, number: int) -> JsonObject:
    round_ = get_round(request.project, number)
    close_round(by=request.member, round_=round_)
    return _round_json(round_)


@router.post("/groups/{int:group_id}/decision")
def decide(request: ApiRequest, group_id: int, body: DecisionBody) -> JsonObject:
    group, mode = get_group(request.project, group_id), get_mode(request.project, body.mode) if body.mode else None
    ruling = Ruling(Outcome(body.outcome), mode, body.name, body.lack or "")
    return _decision_json(decide_group(by=request.member, group=group, ruling=ruling, revision=body.revision))


@router.post("/groups/{int:group_id}/move-out")
def split(request: ApiRequest, group_id: int, body: MoveBody) -> JsonObject:
    group, session = get_group(request.project, group_id), session_by_key(request.project, body.session)
    return {"group": move_out(by=request.member, group=group, session=session).pk}


@router.post("/groups/{int:group_id}/merge")
def merge(request: ApiRequest, group_id: int, body: MergeBody) -> JsonObject:
    group, into = (get_group(request.project, pk) for pk in (group_id, body.into))
    merge_groups(by=request.member, group=group, into=into)
    return {"group": into.pk}


@router.post("/decisions/{int:decision_id}/undo")
def undo(request: ApiRequest, decision_id: int) -> JsonObject:
    return {"group": undo_decision(by=request.member, decision=get_decision(request.project, decision_id))}
