from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.rule_suggestions import draft_suggestion, search_again, search_if_needed
from triage.core.habits.suggestions import FEWEST_SESSIONS
from triage.models.people import Role
from triage.queries.rule_suggestions import search_of, suggestions_to_read
from triage.views.base import POST, Request, done, route


def house_rule_suggestions(request: Request) -> HttpResponse:
    context = {
        "search": search_if_needed(by=request.member),
        "suggestions": suggestions_to_read(request.project),
        "has_catalogue": request.project.tools.exists(),
        "fewest_sessions": FEWEST_SESSIONS,
    }
    return render(request, "rule_suggestions/list.html", context)


def rule_search_progress(request: Request) -> HttpResponse:
    search = search_of(request.project)
    if search and search.is_running:
        return HttpResponse(status=204)
    return done(request, request.project.url("house_rule_suggestions"))


def rule_search_start(request: Request) -> HttpResponse:
    search_again(by=request.member)
    return done(request, request.project.url("house_rule_suggestions"))


def rule_suggestion_draft(request: Request) -> HttpResponse:
    case = draft_suggestion(by=request.member, key=request.POST.get("rule", ""))
    return done(request, case.get_absolute_url(), "The draft is ready. Read it through, then submit it for review.")


urlpatterns = [
    route("house-rule-suggestions/", house_rule_suggestions),
    route("house-rule-suggestions/progress/", rule_search_progress),
    route("house-rule-suggestions/start/", rule_search_start, Role.AUTHOR, POST),
    route("house-rule-suggestions/draft/", rule_suggestion_draft, Role.AUTHOR, POST),
]
