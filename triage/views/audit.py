from django.http import HttpResponse
from django.shortcuts import render

from triage.queries.audit import audit_log
from triage.views.base import Request, page_of, route


def audit(request: Request) -> HttpResponse:
    return render(request, "audit/log.html", {"page": page_of(request, audit_log(request.project))})


urlpatterns = [route("settings/audit/", audit)]
