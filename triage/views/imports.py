from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.imports import import_now
from triage.forms.base import cleaned
from triage.forms.imports import UploadForm
from triage.models.people import Role
from triage.views.base import BOTH, Request, route


def session_upload(request: Request) -> HttpResponse:
    intake = None
    if request.method == "POST":
        file = cleaned(UploadForm(request.POST, request.FILES))["file"]
        intake = import_now(by=request.member, data=file.read())
    return render(request, "sessions/upload.html", {"form": UploadForm(), "intake": intake})


urlpatterns = [route("sessions/upload/", session_upload, Role.AUTHOR, BOTH)]
