from ninja import Query, Router

from triage.actions.flags import flag_session
from triage.actions.sessions import upload_sessions
from triage.api.base import ApiRequest, Body, Paging, raw_body, sent_file
from triage.core.values import JsonObject
from triage.models.sessions import Session
from triage.queries.sessions import list_sessions, session_by_key

router = Router(tags=["sessions"])


class FlagBody(Body):
    reason: str
    note: str | None = None


def session_json(session: Session) -> JsonObject:
    return {"flags": [], **session.to_core().to_json(), "triage": session.triage or None}


@router.post("/sessions", openapi_extra=raw_body("A file of sessions, up to 32 MB.", "application/octet-stream"))
def send_sessions(request: ApiRequest) -> JsonObject:
    return upload_sessions(by=request.member, data=sent_file(request)).to_json()


@router.get("/sessions")
def sessions(request: ApiRequest, paging: Query[Paging], flagged: bool | None = None) -> JsonObject:
    return paging.of(list_sessions(request.project, flagged=flagged), session_json)


@router.post("/sessions/{path:session_id}/flags")
def flag(request: ApiRequest, session_id: str, body: FlagBody) -> JsonObject:
    found = session_by_key(request.project, session_id)
    flag_session(by=request.member, session=found, reason=body.reason, note=body.note or "")
    return session_json(found)


# Ids may hold slashes, so this takes whatever the routes above, and those of earlier modules, do not.
@router.get("/sessions/{path:session_id}")
def session(request: ApiRequest, session_id: str) -> JsonObject:
    return session_json(session_by_key(request.project, session_id))
