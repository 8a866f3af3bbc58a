from django.http import HttpResponse
from django.shortcuts import render

from triage.core.values import dumps
from triage.formats.files.tables import write_csv
from triage.forms.audit import AuditFilterForm
from triage.queries.reviews import unseen_by
from triage.views.base import Request, download, page_of, route


def audit(request: Request) -> HttpResponse:
    form = AuditFilterForm(request.project, request.GET)
    page, is_blind = page_of(request, form.entries(request.member)), unseen_by(request.member).exists()
    return render(request, "audit/log.html", {"form": form, "page": page, "is_blind": is_blind})


def audit_export(request: Request) -> HttpResponse:
    entries = AuditFilterForm(request.project, request.GET).entries(request.member).iterator(2000)
    rows = (
        [e.at.isoformat(), e.actor.username if e.actor else "", e.action, e.subject, dumps(e.facts)] for e in entries
    )
    table = write_csv([["at", "actor", "action", "subject", "facts"], *rows])
    return download(f"{request.project.slug}-audit.csv", table, "text/csv; charset=utf-8")


urlpatterns = [route("settings/audit/", audit), route("settings/audit.csv", audit_export)]
