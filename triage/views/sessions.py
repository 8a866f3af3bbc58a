from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.flags import flag_session
from triage.actions.sessions import upload_sessions
from triage.forms.base import cleaned
from triage.forms.sessions import FlagForm, UploadForm
from triage.models.people import Role
from triage.queries.sessions import get_session, list_sessions
from triage.views.base import BOTH, POST, Request, done, page_of, route


def sessions(request: Request) -> HttpResponse:
    flagged = request.GET.get("flagged") == "true"
    rows = list_sessions(request.project, flagged=flagged or None).defer("body", "metadata")
    return render(request, "sessions/list.html", {"page": page_of(request, rows), "flagged": flagged})


def session(request: Request, pk: int) -> HttpResponse:
    return render(request, "sessions/detail.html", {"session": get_session(request.project, pk), "form": FlagForm()})


def session_upload(request: Request) -> HttpResponse:
    intake = None
    if request.method == "POST":
        file = cleaned(UploadForm(request.POST, request.FILES))["file"]
        intake = upload_sessions(by=request.member, data=file.read())
    return render(request, "sessions/upload.html", {"form": UploadForm(), "intake": intake})


def session_flag(request: Request, pk: int) -> HttpResponse:
    found = get_session(request.project, pk)
    flag_session(by=request.member, session=found, **cleaned(FlagForm(request.POST)))
    return done(request, found.get_absolute_url(), "Flagged for triage.")


urlpatterns = [
    route("sessions/", sessions),
    route("sessions/upload/", session_upload, Role.AUTHOR, BOTH),
    route("sessions/<int:pk>/", session),
    route("sessions/<int:pk>/flag/", session_flag, Role.AUTHOR, POST),
]
