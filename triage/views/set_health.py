from typing import Any, get_args

from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from triage.actions.set_health import request_measurement, save_targets
from triage.core.cases.case import Bucket
from triage.core.set_health.assessments import MIX, PER_BUCKET, PLANNED_BUCKETS, Assessment, source_shares
from triage.core.set_health.chart import plot
from triage.core.set_health.figures import ENOUGH_SESSIONS
from triage.forms.base import cleaned
from triage.forms.set_health import TargetsForm
from triage.models.people import Role
from triage.models.projects import Project
from triage.queries.cases import NONE
from triage.queries.set_upkeep.last_measured import (
    Health,
    health_of,
    is_measuring,
    named_intents,
    targets_of,
    uncovered_modes,
    uncovered_tools,
)
from triage.views.base import POST, Request, done, route
from triage.views.editing import edits


def next_step_url(project: Project, health: Health, finding: Assessment) -> str:
    """Where the step is taken, or the list that it starts from."""
    too_many = health.figures.cases > health.targets.most
    match finding.name, finding.status:
        case "trend", "act":
            return project.url("run", health.figures.scores[-1].run)
        case "proof", _:
            return project.url("set_unproven")
        case "review", _:
            return project.url("set_review")
        case "size", _:
            return project.url("set_review", "always_passes") if too_many else project.url("cases")
        case "sources", "unmeasured" if not health.figures.sources.get(""):
            return project.url("cases")
        case "sources" | "buckets", "unmeasured":
            return f"{project.url('cases')}?{'provenance' if finding.name == 'sources' else 'bucket'}={NONE}"
        case ("incidents", _) | (_, "unmeasured"):
            return project.url({"trend": "runs", "tools": "tools", "intents": "first_set"}.get(finding.name, "triage"))
    return f"{project.url('set_health')}#{finding.name}"


def health_context(project: Project) -> dict[str, Any]:
    health = health_of(project, quick=True)
    lines = [(finding, next_step_url(project, health, finding)) for finding in health.findings]
    return {
        "health": health,
        "to_act_on": [line for line in lines if line[0].status == "act"],
        "healthy": [line for line in lines if line[0].status == "ok"],
        "unmeasured": [line for line in lines if line[0].status == "unmeasured"],
        "points": plot(health.figures.scores),
    }


def set_health(request: Request) -> HttpResponse:
    project, context = request.project, health_context(request.project)
    figures = context["health"].figures
    shares = source_shares(figures.sources)
    context |= {
        "sources": [(name, figures.sources.get(name, 0), shares.get(name), aim) for name, aim in MIX.items()],
        "other_sources": sum(count for name, count in figures.sources.items() if name not in MIX),
        "buckets": [(name, figures.buckets.get(name, 0), name in PLANNED_BUCKETS) for name in get_args(Bucket)],
        "no_bucket": figures.buckets.get("", 0),
        "per_bucket": PER_BUCKET,
        "enough_sessions": ENOUGH_SESSIONS,
        "intents": named_intents(project, figures),
        "tools": uncovered_tools(project, figures),
        "modes": uncovered_modes(project, figures),
        "form": TargetsForm(initial=model_to_dict(context["health"].targets), label_suffix=""),
    }
    return render(request, "set_health/findings.html", context)


def set_health_measure(request: Request) -> HttpResponse:
    request_measurement(by=request.member)
    return HttpResponseClientRefresh() if request.htmx else done(request, request.project.url("set_health"))


def set_health_progress(request: Request) -> HttpResponse:
    """Asked while a measurement is under way. The page is not reloaded, since someone may be typing in it."""
    if is_measuring(request.project):
        return HttpResponse(status=204)
    return render(request, "set_health/_age.html#measured")


def set_health_panel(request: Request) -> HttpResponse:
    """The same for the overview, whose panel holds nothing typed and so is replaced."""
    if is_measuring(request.project):
        return HttpResponse(status=204)
    return render(request, "overview/_health.html", health_context(request.project))


@edits(lambda request: TargetsForm(initial=model_to_dict(targets_of(request.project))))
def set_targets_save(request: Request) -> HttpResponse:
    save_targets(by=request.member, **cleaned(TargetsForm(request.POST)))
    return done(request, request.project.url("set_health"), "The targets are saved.")


urlpatterns = [
    route("set-health/", set_health),
    route("set-health/measure/", set_health_measure, Role.AUTHOR, POST),
    route("set-health/progress/", set_health_progress),
    route("set-health/panel/", set_health_panel),
    route("set-health/targets/", set_targets_save, Role.ADMIN, POST),
]
