from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.first_set import MAX_PICKS, USUAL_PICKS, start_survey
from triage.forms.base import cleaned
from triage.forms.rounds import SurveyForm
from triage.models.people import Role
from triage.queries.first_set import best_first, get_intent, reading_list, survey_of
from triage.queries.tool_kinds import count_unconfirmed
from triage.views.base import POST, Request, done, number_in, page_of, route


def first_set(request: Request) -> HttpResponse:
    if asked := number_in(request, "intent"):
        intent = get_intent(request.project, asked)
        page = page_of(request, best_first(intent.placements.all()))
        return render(request, "first_set/intent.html", {"intent": intent, "page": page})
    survey = survey_of(request.project)
    context = {
        "survey": survey,
        "intents": list(reading_list(request.project)),
        "picks": survey.picks if survey else USUAL_PICKS,
        "max_picks": MAX_PICKS,
        "has_sessions": request.project.sessions.exists(),
        "unconfirmed_tools": count_unconfirmed(request.project),
    }
    return render(request, "first_set/first_set.html", context)


def first_set_progress(request: Request) -> HttpResponse:
    survey = survey_of(request.project)
    return HttpResponse(status=204) if survey and survey.is_running else done(request, request.project.url("first_set"))


def first_set_start(request: Request) -> HttpResponse:
    start_survey(by=request.member, **cleaned(SurveyForm(request.POST)))
    return done(request, request.project.url("first_set"))


urlpatterns = [
    route("triage/first-set/", first_set),
    route("triage/first-set/progress/", first_set_progress),
    route("triage/first-set/start/", first_set_start, Role.AUTHOR, POST),
]
