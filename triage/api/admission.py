from ninja import Router

from triage.actions.admission import start_admission, waive_admission
from triage.api.base import ApiRequest, Body
from triage.core.values import JsonObject
from triage.models.cases import Case
from triage.queries.admission import admission_of
from triage.queries.cases import get_case
from triage.queries.real_tools import admission_warning

router = Router(tags=["reviews"])


class WaiverBody(Body):
    reason: str


def _admission_json(case: Case) -> JsonObject:
    found = admission_of(case.latest)
    run = found.result.run_id if found.result else None
    return {"state": found.state, "run": run, "waiver": case.latest.waiver, "warning": found.warning}


@router.get("/cases/{case_id}/admission")
def admission(request: ApiRequest, case_id: str) -> JsonObject:
    return _admission_json(get_case(request.project, case_id))


@router.post("/cases/{case_id}/admission")
def run_admission(request: ApiRequest, case_id: str) -> JsonObject:
    case = get_case(request.project, case_id)
    run = start_admission(by=request.member, case=case)
    warning = admission_warning(run.agent, case.latest.spec)
    return _admission_json(case) | {"warnings": [warning] if warning else []}


@router.post("/cases/{case_id}/waiver")
def waive(request: ApiRequest, case_id: str, body: WaiverBody) -> JsonObject:
    case = get_case(request.project, case_id)
    waive_admission(by=request.member, case=case, reason=body.reason)
    return _admission_json(case)
