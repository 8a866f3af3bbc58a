from ninja import Router

from triage.actions.erasure import purge_case
from triage.api.base import ApiRequest, Body
from triage.core.values import JsonObject
from triage.queries.cases import get_case

router = Router(tags=["cases"])


class PurgeBody(Body):
    #: The case's id, once more.
    confirm: str
    erase_source: bool = False


@router.post("/cases/{case_id}/purge")
def purge(request: ApiRequest, case_id: str, body: PurgeBody) -> JsonObject:
    """For admins. Deletes the case with its variants, versions and results, and withdraws the releases that held it."""
    done = purge_case(by=request.member, case=get_case(request.project, case_id), **dict(body))
    return {"purged": [case.key for case in done.cases], "withdrawn": [release.name for release in done.releases]}
