from ninja import Router, Status

from triage.actions.step_suggestions import ask_for_suggestion
from triage.api.base import ApiRequest
from triage.core.likely_steps.ranking import LikelyStep
from triage.core.values import JsonObject
from triage.models.step_suggestions import StepSuggestion
from triage.queries.likely_steps import likely_steps_of
from triage.queries.sessions import session_by_key
from triage.queries.step_suggestions import suggestion_for

router = Router(tags=["triage"])


def _step_json(step: LikelyStep) -> JsonObject:
    mistake = step.mistake
    return {
        "message": mistake.message,
        "call": mistake.call,
        "signs": [{"kind": sign.kind.name.lower(), "reason": sign.reason} for sign in step.signs],
        "mistake": mistake.kind,
        "detail": mistake.detail,
        "argument": mistake.argument,
        "ban": mistake.ban,
        "instead": [outcome.to_json() for outcome in mistake.instead],
    }


def _suggestion_json(suggestion: StepSuggestion | None) -> JsonObject:
    if suggestion is None:
        return {"status": "not_asked"}
    answer: JsonObject = {"status": suggestion.status}
    if suggestion.status == "failed":
        answer["detail"] = suggestion.trouble
    elif suggestion.status == "ready":
        promotion = {"call": None} | suggestion.card
        answer |= {"by_model": suggestion.model, "reason": suggestion.reason, "promotion": promotion}
    return answer


@router.get("/sessions/{path:session_id}/likely-steps")
def likely_steps(request: ApiRequest, session_id: str) -> JsonObject:
    """Where it most likely went wrong, the likeliest first, each with the mistake to start a promotion from."""
    steps = likely_steps_of(session_by_key(request.project, session_id))
    return {"count": len(steps), "items": [_step_json(step) for step in steps]}


@router.post("/sessions/{path:session_id}/suggestion", response={202: JsonObject})
def suggest(request: ApiRequest, session_id: str) -> Status[JsonObject]:
    """Have the project's judge propose a promotion."""
    session = session_by_key(request.project, session_id)
    return Status(202, _suggestion_json(ask_for_suggestion(by=request.member, session=session)))


@router.get("/sessions/{path:session_id}/suggestion")
def suggestion(request: ApiRequest, session_id: str) -> JsonObject:
    """Once it is ready, `promotion` is a body for this session's /promote."""
    return _suggestion_json(suggestion_for(session_by_key(request.project, session_id)))
