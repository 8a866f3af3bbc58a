from typing import Annotated

from ninja import Query, Router
from pydantic import Field

from triage.actions.cases import create_case, edit_case, withdraw_version
from triage.api.base import ApiRequest, Body, Paging, raw_body
from triage.core.catalogue import unknown_tool_warnings
from triage.core.values import JsonObject
from triage.formats.cases import read_case
from triage.formats.decoding import loads
from triage.models.cases import Case, State, Version
from triage.queries.cases import get_case, list_cases
from triage.queries.tools import project_catalogue

router = Router(tags=["cases"])


class EditBody(Body):
    case: JsonObject
    base_version: int
    reason: str | None = None
    base_revision: Annotated[int | None, Field(description="Refuse the edit if the draft was saved since.")] = None


def case_json(case: Case) -> JsonObject:
    mark = case.known_failing
    return {
        "case": case.latest.spec.to_json(),
        "version": case.latest.number,
        "state": case.state,
        "revision": case.latest.revision,
        "version_in_force": case.in_force.number if case.in_force and not case.retirement_id else None,
        "known_failing": mark.to_json() if mark else None,
    }


def _with_warnings(request: ApiRequest, case: Case, warnings: list[str]) -> JsonObject:
    unknown = unknown_tool_warnings(case.latest.spec, project_catalogue(request.project))
    return case_json(case) | {"warnings": warnings + unknown}


@router.get("/cases")
def cases(request: ApiRequest, paging: Query[Paging], state: State | None = None) -> JsonObject:
    return paging.of(list_cases(request.project, state=state or ""), case_json)


@router.post("/cases", openapi_extra=raw_body("A case. It may be an unfinished draft."))
def create(request: ApiRequest) -> JsonObject:
    spec, warnings = read_case(loads(request.body, strict=True))
    return _with_warnings(request, create_case(by=request.member, spec=spec), warnings)


@router.get("/cases/{case_id}")
def case(request: ApiRequest, case_id: str) -> JsonObject:
    return case_json(get_case(request.project, case_id))


@router.put("/cases/{case_id}")
def edit(request: ApiRequest, case_id: str, body: EditBody) -> JsonObject:
    found = get_case(request.project, case_id)
    spec, warnings = read_case(body.case)
    edit_case(
        by=request.member,
        case=found,
        spec=spec,
        base_version=body.base_version,
        reason=body.reason or "",
        base_revision=body.base_revision,
    )
    return _with_warnings(request, found, warnings)


@router.post("/cases/{case_id}/withdraw")
def withdraw(request: ApiRequest, case_id: str) -> JsonObject:
    found = get_case(request.project, case_id)
    withdraw_version(by=request.member, case=found)
    return case_json(found)


def _version_json(version: Version) -> JsonObject:
    return {"case": version.spec.to_json(), "version": version.number, "state": version.state, "reason": version.reason}


@router.get("/cases/{case_id}/versions")
def versions(request: ApiRequest, case_id: str, paging: Query[Paging]) -> JsonObject:
    return paging.of(get_case(request.project, case_id).versions.order_by("-number"), _version_json)
