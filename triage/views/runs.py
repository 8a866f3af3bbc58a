from django.db.models import Case, When
from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.runs import cancel_run, start_run
from triage.forms.base import cleaned
from triage.forms.runs import RunForm
from triage.models.people import Role
from triage.queries.agents import get_agent, list_agents
from triage.queries.cases import get_case
from triage.queries.runs import case_history, get_result, get_run, list_runs, results_of
from triage.views.base import BOTH, POST, Request, done, page_of, route

_WORST_FIRST = Case(*(When(verdict=v, then=n) for n, v in enumerate(("fail", "error", "indeterminate", ""))), default=9)


def runs(request: Request) -> HttpResponse:
    return render(request, "runs/list.html", {"page": page_of(request, list_runs(request.project))})


def run_new(request: Request) -> HttpResponse:
    if request.method == "POST":
        form = RunForm(request.project, request.POST)
        values = {name: value for name, value in cleaned(form).items() if name != "what"}
        agent = get_agent(request.project, values.pop("agent"))
        return done(request, start_run(by=request.member, agent=agent, plan=form.plan(), **values).get_absolute_url())
    form = RunForm(request.project, wanted=request.GET.get("what", ""))
    return render(request, "runs/new.html", {"form": form, "agents": list_agents(request.project)})


def run(request: Request, pk: int) -> HttpResponse:
    found = get_run(request.project, pk)
    page = page_of(request, results_of(found).order_by(_WORST_FIRST, "-blocks", "id"))
    return render(
        request, "runs/detail.html#body" if request.htmx else "runs/detail.html", {"run": found, "page": page}
    )


def run_cancel(request: Request, pk: int) -> HttpResponse:
    found = get_run(request.project, pk)
    cancel_run(by=request.member, run=found)
    return done(request, found.get_absolute_url(), "The run was cancelled.")


def result(request: Request, pk: int, key: str) -> HttpResponse:
    """One trial of one case: the one asked for, or else the first that explains the case's verdict."""
    found = get_result(get_run(request.project, pk), key)
    asked = request.GET.get("trial", "")
    wanted = {"number": asked} if asked in found.trial_verdicts else {"verdict": found.verdict}
    trial = found.trials.filter(**wanted).first() or found.trials.first()
    numbered = sorted((int(number), [verdict]) for number, verdict in found.trial_verdicts.items())
    return render(request, "runs/result.html", {"result": found, "run": found.run, "trial": trial, "trials": numbered})


def case_results(request: Request, key: str) -> HttpResponse:
    case = get_case(request.project, key)
    return render(request, "runs/history.html", {"case": case, "page": page_of(request, case_history(case))})


urlpatterns = [
    route("runs/", runs),
    route("runs/new/", run_new, Role.AUTHOR, BOTH),
    route("runs/<int:pk>/", run),
    route("runs/<int:pk>/cancel/", run_cancel, Role.AUTHOR, POST),
    route("runs/<int:pk>/case/<key>/", result),
    route("case/<key>/history/", case_results),
]
