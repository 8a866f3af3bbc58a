from ninja import Router

from triage.actions.imports import import_now
from triage.api.base import ApiRequest, raw_body, sent_file
from triage.core.values import JsonObject


def add_send_sessions(sessions_router: Router) -> None:
    """Adds `POST /sessions`. Two routers cannot share a path, so the one with `GET /sessions` calls this."""

    @sessions_router.post("/sessions", openapi_extra=raw_body("A file of sessions.", "application/octet-stream"))
    def send_sessions(request: ApiRequest) -> JsonObject:
        return import_now(by=request.member, data=sent_file(request)).to_json()
