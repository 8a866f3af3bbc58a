from django.http import HttpResponse
from django.shortcuts import render

from triage.queries.gate import project_gate
from triage.queries.overview import cases_by_state, first_steps, own_work
from triage.queries.production import production_week
from triage.queries.releases import list_releases
from triage.queries.run_results import count_outage_passes
from triage.queries.runs import list_runs
from triage.views.base import Request, route
from triage.views.set_health import health_context


def overview(request: Request) -> HttpResponse:
    project = request.project
    gate = project_gate(project)
    context = {
        "steps": first_steps(project),
        "gate": gate,
        "outage_count": count_outage_passes(gate.run) if gate and gate.gate == "green" else 0,
        "release": list_releases(project).first(),
        "own": own_work(request.member),
        "week": production_week(project),
        "states": cases_by_state(project, request.member),
        "runs": list_runs(project)[:5],
    }
    return render(request, "overview/overview.html", context | health_context(project))


urlpatterns = [route("", overview)]
