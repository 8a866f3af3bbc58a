from typing import Annotated

from ninja import Router
from pydantic import Field

from triage.actions.promotion import dismiss_session, promote_session
from triage.api.base import ApiRequest, Body
from triage.api.cases import case_json
from triage.api.sessions import session_json
from triage.core.case import Severity
from triage.core.promotion import Mistake, MistakeKind
from triage.core.values import JsonObject
from triage.queries.sessions import session_by_key

router = Router(tags=["triage"])


class PromotionBody(Body):
    title: Annotated[str, Field(min_length=1)]
    severity: Severity = "medium"
    mistake: MistakeKind
    message: Annotated[int, Field(ge=0, description="The step that went wrong, counting messages from 0.")]
    call: Annotated[int | None, Field(ge=0, description="Which of that message's calls.")] = 0
    detail: Annotated[str, Field(description="The tool that should have come first, or the words.")] = ""


@router.post("/sessions/{path:session_id}/promote")
def promote(request: ApiRequest, session_id: str, body: PromotionBody) -> JsonObject:
    session = session_by_key(request.project, session_id)
    mistake = Mistake(body.mistake, body.message, body.call, body.detail)
    return case_json(
        promote_session(by=request.member, session=session, mistake=mistake, title=body.title, severity=body.severity)
    )


@router.post("/sessions/{path:session_id}/dismiss")
def dismiss(request: ApiRequest, session_id: str) -> JsonObject:
    session = session_by_key(request.project, session_id)
    dismiss_session(by=request.member, session=session)
    return session_json(session)
