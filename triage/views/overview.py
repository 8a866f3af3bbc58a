from django.http import HttpResponse
from django.shortcuts import render

from triage.queries.audit import audit_log
from triage.queries.overview import cases_by_state, first_steps, latest_gate
from triage.queries.releases import list_releases
from triage.queries.reviews import open_disputes
from triage.queries.runs import list_runs
from triage.views.base import Request, route
from triage.views.set_health import health_context


def overview(request: Request) -> HttpResponse:
    project = request.project
    context = {
        "steps": first_steps(project),
        "gate": latest_gate(project),
        "states": cases_by_state(project),
        "disputes": open_disputes(project).count(),
        "release": list_releases(project).first(),
        "runs": list_runs(project)[:5],
        "activity": audit_log(project)[:8],
    }
    return render(request, "overview/overview.html", context | health_context(project))


urlpatterns = [route("", overview)]
