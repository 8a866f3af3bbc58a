from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.promotion import dismiss_session, promote_session
from triage.forms.base import cleaned
from triage.forms.promotion import PromotionForm
from triage.models.people import Role
from triage.queries.sessions import get_session, triage_queue
from triage.queries.tools import project_catalogue
from triage.views.base import BOTH, POST, Request, done, page_of, route


def triage(request: Request) -> HttpResponse:
    return render(request, "promotion/queue.html", {"page": page_of(request, triage_queue(request.project))})


def session_promote(request: Request, pk: int) -> HttpResponse:
    session = get_session(request.project, pk)
    if request.method == "POST":
        form = PromotionForm(request.POST)
        title, severity = cleaned(form)["title"], cleaned(form)["severity"]
        case = promote_session(
            by=request.member, session=session, mistake=form.mistake(), title=title, severity=severity
        )
        return done(request, case.get_absolute_url(), "The draft is ready. Read it through, then submit it for review.")
    context = {"session": session, "form": PromotionForm(), "tools": project_catalogue(request.project)}
    return render(request, "promotion/promote.html", context)


def session_dismiss(request: Request, pk: int) -> HttpResponse:
    dismiss_session(by=request.member, session=get_session(request.project, pk))
    return done(request, request.project.url("triage"), "Dismissed. A new flag would bring it back.")


urlpatterns = [
    route("triage/", triage),
    route("sessions/<int:pk>/promote/", session_promote, Role.AUTHOR, BOTH),
    route("sessions/<int:pk>/dismiss/", session_dismiss, Role.AUTHOR, POST),
]
