from datetime import date

from ninja import Query, Router, Schema, Status

from triage.actions.erasure import erase_session
from triage.actions.flags import flag_by_key
from triage.actions.redaction import redact_selection
from triage.api.base import ApiRequest, Body, Paging
from triage.api.session_imports import add_send_sessions
from triage.core.session import check_reason
from triage.core.transcript import Transcript
from triage.core.values import JsonObject
from triage.models.sessions import Session
from triage.queries.sessions import SessionFilter, count_found, search_sessions, session_by_key

router = Router(tags=["sessions"])
add_send_sessions(router)


class FlagBody(Body):
    reason: str
    note: str | None = None


class SelectionBody(Body):
    text: str


class Search(Schema):
    q: str = ""
    tool: str = ""
    flag: str = ""
    status: str = ""
    agent_version: str = ""
    since: date | None = None
    until: date | None = None


def session_json(session: Session) -> JsonObject:
    # The stored body is the transcript's JSON already, so it is not parsed into a Transcript.
    head = session.around(Transcript()).to_json()
    head.pop("messages", None)
    replaced = [one._asdict() for one in session.replaced]
    return {"flags": [], **head, "triage": session.triage or None, "replaced": replaced, **session.body}


@router.get("/sessions")
def sessions(
    request: ApiRequest, paging: Query[Paging], search: Query[Search], flagged: bool | None = None
) -> JsonObject:
    """Newest first. `q` is words that must all occur, or an id, whose session comes first.

    `flag` is a reason; `since` and `until` are days.
    """
    if search.flag:
        check_reason(search.flag)
    filters = SessionFilter(**dict(search))
    rows = search_sessions(request.project, filters, flagged=flagged)
    return paging.of(rows, session_json, lambda: count_found(request.project, filters) if flagged is None else None)


@router.post("/sessions/{path:session_id}/flags", response={200: JsonObject, 202: JsonObject})
def flag(request: ApiRequest, session_id: str, body: FlagBody) -> Status[JsonObject]:
    """202 if the session has not arrived: the flag waits for it for a week.

    A limited token may not read sessions, so it gets back only the id that it sent.
    """
    found = flag_by_key(by=request.member, key=session_id, reason=body.reason, note=body.note or "")
    if found is None:
        return Status(202, {"id": session_id, "waiting": True})
    if request.member.limited:
        return Status(200, {"id": session_id, "waiting": False})
    return Status(200, session_json(found))


@router.post("/sessions/{path:session_id}/redactions")
def redact(request: ApiRequest, session_id: str, body: SelectionBody) -> JsonObject:
    """Replace a text that redaction missed, throughout this session."""
    found = session_by_key(request.project, session_id)
    redact_selection(by=request.member, session=found, text=body.text)
    return session_json(found)


# Ids may hold slashes, so this takes whatever the routes above, and those of earlier modules, do not.
@router.get("/sessions/{path:session_id}")
def session(request: ApiRequest, session_id: str) -> JsonObject:
    return session_json(session_by_key(request.project, session_id))


@router.delete("/sessions/{path:session_id}")
def erase(request: ApiRequest, session_id: str) -> JsonObject:
    """For admins. Cases that hold parts of it stay: `POST /erasures` deals with those too."""
    erase_session(by=request.member, session=session_by_key(request.project, session_id))
    return {"erased": True}
