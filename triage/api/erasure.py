from ninja import Router

from triage.actions.copies import Choices, Remedy, remove_copies
from triage.actions.erasure import purge_case
from triage.api.base import ApiRequest, Body
from triage.core.values import JsonObject
from triage.models.people import Role
from triage.queries.cases import get_case
from triage.queries.copies import CaseCopy, find_copies
from triage.queries.sessions import session_by_key

router = Router(tags=["cases"])


class PurgeBody(Body):
    #: The case's id, once more.
    confirm: str
    erase_source: bool = False


class CopiesBody(Body):
    text: str = ""
    #: The id of a session to erase.
    erase: str = ""


class ErasureBody(CopiesBody):
    cases: dict[str, Remedy] = {}
    releases: list[str] = []
    sessions: list[str] = []
    notes: bool = False


@router.post("/cases/{case_id}/purge")
def purge(request: ApiRequest, case_id: str, body: PurgeBody) -> JsonObject:
    """For admins. Deletes the case with its variants, versions and results, and withdraws the releases that held it."""
    done = purge_case(by=request.member, case=get_case(request.project, case_id), **dict(body))
    return {"purged": [case.key for case in done.cases], "withdrawn": [release.name for release in done.releases]}


def _case_json(copy: CaseCopy) -> JsonObject:
    purge = copy.purge
    return {
        "id": copy.case.key,
        "made_from_it": copy.is_made_from_it,
        "borrowed": sorted(copy.borrowed),
        "in_intent": copy.in_intent,
        "text_in": sorted(copy.parts),
        "choices": ["purge", "redraft"] if copy.can_be_redrafted else ["purge"],
        "variants": [variant.key for variant in purge.cases[1:]],
        "withdraws": [release.name for release in purge.releases],
    }


@router.post("/erasures/preview", tags=["sessions"])
def preview_erasure(request: ApiRequest, body: CopiesBody) -> JsonObject:
    """For admins. What holds this text, or parts of this session. Nothing is changed."""
    request.member.require(Role.ADMIN)
    session = session_by_key(request.project, body.erase) if body.erase else None
    copies = find_copies(request.project, text=body.text, erasing=session)
    return {
        "cases": [_case_json(copy) for copy in copies.cases],
        "releases": [release.name for release in copies.releases],
        "sessions": [one.key for one in copies.sessions],
        "more_sessions": copies.has_more_sessions,
        "elsewhere": [{"what": one.name, "count": one.count, "notes": one.are_notes} for one in copies.places],
    }


@router.post("/erasures", tags=["sessions"])
def erase_with_copies(request: ApiRequest, body: ErasureBody) -> JsonObject:
    """For admins. Erases the session, if one is named, and deals with the copies that are named. The rest stay."""
    request.member.require(Role.ADMIN)
    session = session_by_key(request.project, body.erase) if body.erase else None
    sessions = [session_by_key(request.project, key) for key in body.sessions]
    choices = Choices(body.cases, body.releases, sessions, body.notes)
    removed = remove_copies(by=request.member, text=body.text, erase=session, choices=choices)
    return {
        "erased": removed.erased,
        "places": removed.places,
        "purged": removed.purged,
        "drafts": [case.key for case in removed.drafts],
        "withdrawn": removed.withdrawn,
    }
