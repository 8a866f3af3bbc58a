from django.http import HttpResponse
from django.shortcuts import render

from triage.models.reviews import Kind
from triage.queries.audit import audit_log
from triage.queries.gate import project_gate
from triage.queries.overview import cases_by_state, first_steps
from triage.queries.releases import list_releases
from triage.queries.reviews import open_disputes
from triage.queries.runs import list_runs
from triage.views.base import Request, route
from triage.views.set_health import health_context

#: They would tell a reviewer what the other said.
_VERDICTS = [f"{kind}.{verdict}" for kind in Kind.values for verdict in ("approval_given", "disputed")]


def overview(request: Request) -> HttpResponse:
    project = request.project
    context = {
        "steps": first_steps(project),
        "gate": project_gate(project),
        "states": cases_by_state(project),
        "disputes": open_disputes(project).count(),
        "release": list_releases(project).first(),
        "runs": list_runs(project)[:5],
        "activity": audit_log(project).exclude(action__in=_VERDICTS)[:8],
    }
    return render(request, "overview/overview.html", context | health_context(project))


urlpatterns = [route("", overview)]
