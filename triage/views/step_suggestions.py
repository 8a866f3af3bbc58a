"""The part of the promotion screen that asks a model. It is redrawn alone, so that nothing typed is lost."""

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.step_suggestions import ask_for_suggestion
from triage.models.people import Role
from triage.models.sessions import Session
from triage.models.step_suggestions import StepSuggestion
from triage.queries.sessions import get_session
from triage.queries.step_suggestions import suggestion_for
from triage.views.base import POST, Request, route


def _panel(request: Request, session: Session, suggestion: StepSuggestion | None) -> HttpResponse:
    context = {"session": session, "suggestion": suggestion, "has_judge": True}
    return render(request, "step_suggestions/_panel.html", context)


def step_suggest(request: Request, pk: int) -> HttpResponse:
    session = get_session(request.project, pk)
    return _panel(request, session, ask_for_suggestion(by=request.member, session=session))


def step_suggestion_progress(request: Request, pk: int) -> HttpResponse:
    session = get_session(request.project, pk)
    suggestion = suggestion_for(session)
    if suggestion and suggestion.status == "running":
        return HttpResponse(status=204)
    return _panel(request, session, suggestion)


urlpatterns = [
    route("sessions/<int:pk>/promote/suggest/", step_suggest, Role.AUTHOR, POST),
    route("sessions/<int:pk>/promote/suggest/progress/", step_suggestion_progress, Role.AUTHOR),
]
