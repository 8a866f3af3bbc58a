from django.http import Http404
from ninja import Router

from triage.actions.first_set import USUAL_PICKS, start_survey
from triage.api.base import ApiRequest, Body
from triage.core.values import JsonObject
from triage.models.first_set import Intent
from triage.queries.first_set import reading_list, survey_of

router = Router(tags=["triage"])


class SurveyBody(Body):
    picks: int = USUAL_PICKS


def _intent_json(intent: Intent) -> JsonObject:
    placements = intent.offered  # type: ignore[attr-defined]  # prefetched by reading_list
    offered = [{"id": one.session.key, "as": one.offered_as} for one in placements]
    return {"name": intent.name, "sessions": intent.size, "share": intent.share, "read": offered}


@router.get("/first-set")
def first_set(request: ApiRequest) -> JsonObject:
    if (survey := survey_of(request.project)) is None:
        raise Http404("The sessions have not been clustered. POST to /first-set to start.")
    return {
        "status": "clustering" if survey.is_running else "failed" if survey.trouble else "ready",
        "warnings": [text for text in (survey.trouble, survey.fallback) if text],
        "intents": [*map(_intent_json, reading_list(request.project))],
    }


@router.post("/first-set")
def cluster(request: ApiRequest, body: SurveyBody) -> JsonObject:
    start_survey(by=request.member, picks=body.picks)
    return first_set(request)
