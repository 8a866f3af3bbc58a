from typing import Annotated

from ninja import Router
from pydantic import Field

from triage.actions.promotion import already_a_case, dismiss_session, promote_happy_path, promote_session
from triage.api.base import ApiRequest, Body
from triage.api.cases import case_json
from triage.api.sessions import session_json
from triage.core.cases.case import Severity
from triage.core.drafting.from_session import Mistake, MistakeKind
from triage.core.drafting.mistakes import BanScope
from triage.core.drafting.outcomes import RightOutcome
from triage.core.errors import InvalidInput
from triage.core.values import JsonObject
from triage.models.cases import Case
from triage.models.sessions import Session
from triage.queries.promotion import cases_from
from triage.queries.sessions import session_by_key

router = Router(tags=["triage"])

_INSTEAD = 'What it should have done: each {"call": pattern}, {"say": [phrases]}, {"criterion"} or {"ask_first": true}.'


class CardBody(Body):
    title: Annotated[str, Field(min_length=1)]
    severity: Severity = "medium"


class PromotionBody(CardBody):
    mistake: MistakeKind = "not_called"
    message: Annotated[int, Field(ge=0, description="The step that went wrong, counting messages from 0.")]
    call: Annotated[int | None, Field(ge=0, description="Which of that message's calls.")] = 0
    detail: Annotated[str, Field(description="The tool to call first, the words, or the argument's right value.")] = ""
    argument: Annotated[str, Field(description="The dotted path of the wrong argument.")] = ""
    cut: Annotated[int | None, Field(description="How many messages make the case's input.")] = None
    instead: Annotated[list[JsonObject] | None, Field(description=_INSTEAD)] = None
    ban: Annotated[BanScope | None, Field(description="Ban the whole tool, or only calls about the same thing.")] = None
    failure_mode: Annotated[str, Field(description="The name of a failure mode, new or known.")] = ""
    whole_group: Annotated[bool, Field(description="File the session's group under that failure mode too.")] = False


def _promoted_json(session: Session, case: Case) -> JsonObject:
    others = [other for other in cases_from(session) if other != case]
    return case_json(case) | {
        "other_cases": [other.key for other in others],
        "warnings": [already_a_case(other) for other in others],
    }


@router.post("/sessions/{path:session_id}/promote")
def promote(request: ApiRequest, session_id: str, body: PromotionBody) -> JsonObject:
    session = session_by_key(request.project, session_id)
    instead = []
    for at, outcome in enumerate(body.instead or ()):
        try:
            instead.append(RightOutcome.from_json(outcome))
        except InvalidInput as error:
            raise error.at(f"instead.{at}") from None
    mistake = Mistake(body.mistake, body.message, body.call, body.detail, body.argument, instead, body.ban)
    card = body.model_dump(include={"title", "severity", "cut", "failure_mode", "whole_group"})
    return _promoted_json(session, promote_session(by=request.member, session=session, mistake=mistake, **card))


@router.post("/sessions/{path:session_id}/happy-path")
def happy_path(request: ApiRequest, session_id: str, body: CardBody) -> JsonObject:
    session = session_by_key(request.project, session_id)
    return _promoted_json(session, promote_happy_path(by=request.member, session=session, **body.model_dump()))


@router.post("/sessions/{path:session_id}/dismiss")
def dismiss(request: ApiRequest, session_id: str) -> JsonObject:
    session = session_by_key(request.project, session_id)
    dismiss_session(by=request.member, session=session)
    return session_json(session)
