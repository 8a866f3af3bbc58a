from ninja import Router

from triage.api.base import ApiRequest
from triage.core.cases.variants.previews import previews
from triage.core.values import JsonObject
from triage.queries.cases import get_case, get_version

router = Router(tags=["cases"])


@router.get("/cases/{case_id}/variants")
def variants(request: ApiRequest, case_id: str, version: int | None = None) -> JsonObject:
    """What each rule of a version makes: a variant, a fault, or neither if it would change nothing."""
    case = get_case(request.project, case_id)
    found = previews((get_version(case, version) if version else case.latest).spec)
    return {"count": len(found), "items": [one.to_json() for one in found]}
