import json
from collections.abc import Callable
from typing import Annotated, Literal

from django.db.models import QuerySet
from django.http import HttpResponse
from ninja import Query, Router, Schema
from pydantic import Field

from triage.actions.cases import create_case, duplicate_case, edit_case, note_drafts_read, withdraw_version
from triage.api.base import ApiRequest, Body, M, Paging, raw_body
from triage.core.cases.case import Bucket, ProvenanceKind, Severity
from triage.core.cases.catalogue import unknown_tool_warnings
from triage.core.results.grading import Verdict
from triage.core.values import JsonObject
from triage.formats.case_files.csv_export import write_cases_csv
from triage.formats.case_files.jsonl import read_case
from triage.formats.files.decoding import loads
from triage.models.cases import Case, State, Version
from triage.models.projects import Project
from triage.queries.cases import CaseFilter, get_case, get_version, list_cases, newest_specs, revision_known_to
from triage.queries.proof import proof_of
from triage.queries.recent_results import recent_results
from triage.queries.tools import project_catalogue

router = Router(tags=["cases"])

_BASE_REVISION = (
    "Refuse the edit if the draft was saved since this `revision`. "
    "Left out, the edit is refused if someone else has saved the draft since you last read it."
)


class EditBody(Body):
    case: JsonObject
    base_version: int
    reason: str | None = None
    base_revision: Annotated[int | None, Field(description=_BASE_REVISION)] = None


class Filters(Schema):
    q: Annotated[str | None, Field(description="Words that must all be on the card.")] = None
    state: State | None = None
    severity: Severity | None = None
    bucket: Bucket | Literal["(none)"] | None = None
    provenance: ProvenanceKind | Literal["(none)"] | None = None
    tag: str | None = None
    owner: Annotated[str | None, Field(description='A username, or "(none)".')] = None
    result: Annotated[Verdict | Literal["(none)"] | None, Field(description="The last result.")] = None

    def of(self, project: Project) -> QuerySet[Case]:
        values = self.model_dump(exclude_none=True)
        return list_cases(project, state=values.pop("state", ""), matching=CaseFilter(**values))


def case_json(case: Case) -> JsonObject:
    mark = case.known_failing
    return {
        "case": json.loads(case.latest.body),
        "version": case.latest.number,
        "state": case.state,
        "revision": case.latest.revision,
        "version_in_force": case.in_force.number if case.in_force and not case.retirement_id else None,
        "known_failing": mark.to_json() if mark else None,
        "owner": case.owner.username if case.owner else None,
    }


def _with_warnings(request: ApiRequest, case: Case, warnings: list[str]) -> JsonObject:
    unknown = unknown_tool_warnings(case.latest.spec, project_catalogue(request.project))
    return case_json(case) | {"warnings": warnings + unknown}


def _page_read(
    request: ApiRequest,
    paging: Paging,
    rows: QuerySet[M],
    to_json: Callable[[M], JsonObject],
    version_of: Callable[[M], Version],
) -> JsonObject:
    """A page that gives out versions, any of which the caller may go on to edit."""
    given = []

    def item_json(row: M) -> JsonObject:
        given.append(version_of(row))
        return to_json(row)

    page = paging.of(rows, item_json)
    note_drafts_read(by=request.member, versions=given)
    return page


@router.get("/cases")
def cases(request: ApiRequest, paging: Query[Paging], filters: Query[Filters]) -> JsonObject:
    page = _page_read(request, paging, filters.of(request.project), case_json, lambda case: case.latest)
    recent = recent_results(request.project, [item["case"]["id"] for item in page["items"]])
    for item in page["items"]:
        item["recent_results"] = [{"run": one.run_id, "verdict": one.verdict} for one in recent[item["case"]["id"]]]
    return page


@router.get("/cases.csv")
def export(request: ApiRequest, filters: Query[Filters]) -> HttpResponse:
    text = write_cases_csv(newest_specs(filters.of(request.project)))
    return HttpResponse(text, content_type="text/csv; charset=utf-8")


@router.post("/cases", openapi_extra=raw_body("A case. It may be an unfinished draft."))
def create(request: ApiRequest) -> JsonObject:
    spec, warnings = read_case(loads(request.body, strict=True))
    return _with_warnings(request, create_case(by=request.member, spec=spec), warnings)


@router.get("/cases/{case_id}")
def case(request: ApiRequest, case_id: str) -> JsonObject:
    found = get_case(request.project, case_id)
    note_drafts_read(by=request.member, versions=[found.latest])
    return case_json(found)


@router.get("/cases/{case_id}/proof")
def proof(request: ApiRequest, case_id: str, version: int | None = None) -> JsonObject:
    """The newest version, or this one, played against the decoys."""
    found = get_case(request.project, case_id)
    spec = get_version(found, version).spec if version else found.latest.spec
    return proof_of(found, spec, project_catalogue(request.project)).to_json()


@router.put("/cases/{case_id}")
def edit(request: ApiRequest, case_id: str, body: EditBody) -> JsonObject:
    found = get_case(request.project, case_id)
    spec, warnings = read_case(body.case)
    seen = body.base_revision
    if seen is None:
        seen = revision_known_to(request.member.user, found.latest)
    edit_case(
        by=request.member,
        case=found,
        spec=spec,
        base_version=body.base_version,
        reason=body.reason or "",
        base_revision=seen,
    )
    note_drafts_read(by=request.member, versions=[found.latest], own=True)
    return _with_warnings(request, found, warnings)


@router.post("/cases/{case_id}/duplicate")
def duplicate(request: ApiRequest, case_id: str, version: int | None = None) -> JsonObject:
    return case_json(duplicate_case(by=request.member, case=get_case(request.project, case_id), number=version))


@router.post("/cases/{case_id}/withdraw")
def withdraw(request: ApiRequest, case_id: str) -> JsonObject:
    found = get_case(request.project, case_id)
    withdraw_version(by=request.member, case=found)
    return case_json(found)


def _version_json(version: Version) -> JsonObject:
    return {
        "case": json.loads(version.body),
        "version": version.number,
        "state": version.state,
        "reason": version.reason,
    }


@router.get("/cases/{case_id}/versions")
def versions(request: ApiRequest, case_id: str, paging: Query[Paging]) -> JsonObject:
    rows = get_case(request.project, case_id).versions.order_by("-number")
    return _page_read(request, paging, rows, _version_json, lambda version: version)
