from dataclasses import asdict
from datetime import date

from ninja import Query, Router

from triage.actions.failure_modes import edit_mode, link_case, merge_modes, remove_mode
from triage.api.base import ApiRequest, Body, Paging
from triage.core.values import JsonObject
from triage.models.failure_modes import FailureMode
from triage.queries.cases import get_case
from triage.queries.failure_modes import fix_of, get_mode, list_modes, sessions_by_week, sightings_of

router = Router(tags=["triage"])


class ModeBody(Body):
    name: str
    description: str = ""
    fixed_on: date | None = None


class LinkBody(Body):
    case: str
    linked: bool = True


class MergeModeBody(Body):
    into: int


def _summary_json(mode: FailureMode) -> JsonObject:
    cases = sorted(case.key for case in mode.cases.all())
    return {"id": mode.pk, "name": mode.name, "description": mode.description, "cases": cases}


def _mode_json(mode: FailureMode) -> JsonObject:
    weeks = {monday.isoformat(): count for monday, count in sessions_by_week(mode)}
    return _summary_json(mode) | {"fixed_on": mode.fixed_on, "fix": asdict(fix_of(mode)), "sessions_by_week": weeks}


@router.get("/failure-modes")
def modes(request: ApiRequest, paging: Query[Paging]) -> JsonObject:
    return paging.of(list_modes(request.project), _summary_json)


@router.get("/failure-modes/{int:mode_id}")
def one_mode(request: ApiRequest, mode_id: int) -> JsonObject:
    return _mode_json(get_mode(request.project, mode_id))


@router.put("/failure-modes/{int:mode_id}")
def edit(request: ApiRequest, mode_id: int, body: ModeBody) -> JsonObject:
    mode = get_mode(request.project, mode_id)
    edit_mode(by=request.member, mode=mode, **body.model_dump())
    return _mode_json(mode)


@router.get("/failure-modes/{int:mode_id}/sessions")
def mode_sessions(request: ApiRequest, mode_id: int, paging: Query[Paging]) -> JsonObject:
    sightings = sightings_of(get_mode(request.project, mode_id))
    return paging.of(sightings, lambda seen: {"id": seen.session.key, "at": seen.happened_at})


@router.post("/failure-modes/{int:mode_id}/cases")
def link(request: ApiRequest, mode_id: int, body: LinkBody) -> JsonObject:
    mode = get_mode(request.project, mode_id)
    link_case(by=request.member, mode=mode, case=get_case(request.project, body.case), linked=body.linked)
    return _mode_json(mode)


@router.post("/failure-modes/{int:mode_id}/merge")
def merge_mode(request: ApiRequest, mode_id: int, body: MergeModeBody) -> JsonObject:
    """Answers with the failure mode that it went into, which now has its sessions and cases."""
    mode, into = get_mode(request.project, mode_id), get_mode(request.project, body.into)
    merge_modes(by=request.member, mode=mode, into=into)
    return _mode_json(into)


@router.delete("/failure-modes/{int:mode_id}")
def delete_mode(request: ApiRequest, mode_id: int) -> JsonObject:
    """Its sessions and cases stay."""
    remove_mode(by=request.member, mode=get_mode(request.project, mode_id))
    return {"removed": True}
