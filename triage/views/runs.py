from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.run_requests import RunRequest
from triage.actions.runs import accept_jumps, cancel_run
from triage.core.results.history_picture import draw
from triage.core.results.house_rules import applied_to
from triage.forms.base import cleaned
from triage.forms.runs import RunForm
from triage.models.cases import Case
from triage.models.people import Role
from triage.models.runs import Result, Run
from triage.queries.agents import current_agent, list_agents
from triage.queries.cases import get_case
from triage.queries.history import breaks_of, points_of
from triage.queries.run_results import (
    FILTERS,
    count_outage_passes,
    counts_by_intent,
    listed_results,
    with_their_variants,
)
from triage.queries.runs import case_history, get_result, get_run, list_runs, telling_trial, trial_at_fault
from triage.queries.suites import get_suite
from triage.views.base import BOTH, CARDS_A_PAGE, PAGE_SIZE, POST, Request, done, number_in, page_of, route
from triage.views.operations import start_or_hand_over

_INTENTS_SHOWN = 8
_PAGES_DRAWN = 4


def runs(request: Request) -> HttpResponse:
    suite = get_suite(request.project, request.GET["suite"]) if request.GET.get("suite") else None
    rows = list_runs(request.project).filter(**({"suite": suite} if suite else {}))
    return render(request, "runs/list.html", {"page": page_of(request, rows), "suite": suite})


def run_new(request: Request) -> HttpResponse:
    if request.method == "POST":
        values = cleaned(RunForm(request.project, request.POST))
        what, agent = values.pop("what"), values.pop("agent")
        return start_or_hand_over(request, RunRequest(what=what, agent=agent, settings=values))
    form = RunForm(request.project, wanted=request.GET.get("what", ""))
    return render(request, "runs/new.html", {"form": form, "agents": list_agents(request.project)})


def run(request: Request, pk: int) -> HttpResponse:
    found = get_run(request.project, pk)
    wanted = {name: request.GET[name] for name in (*FILTERS, "flaky", "outage") if name in request.GET}
    page = page_of(request, listed_results(found, wanted))
    context = {"run": found, "page": page, "rows": with_their_variants(found, page.rows), "wanted": wanted}
    context["rerun_warning"] = (
        "This is a live run: the agent will call its real tools." if found.live else found.agent.warning
    )
    return render(request, "runs/detail.html#body" if request.htmx else "runs/detail.html", context | _figures(found))


def _figures(run: Run) -> dict[str, Any]:
    if not run.gate:
        return {}
    groups = {"severity": run.totals.get("by_severity", {}), "bucket": run.totals.get("by_bucket", {})}
    groups["intent"] = counts_by_intent(run)
    rows = {field: list(group.items()) for field, group in groups.items() if any(group)}
    variants = run.totals.get("variants", {})
    return {
        "breakdowns": [(field, some[:_INTENTS_SHOWN], some[_INTENTS_SHOWN:200]) for field, some in rows.items()],
        "variant_count": sum(variants.values()),
        "outage_count": count_outage_passes(run),
        "all_passed": set(run.counts) | set(variants) <= {"pass"},
    }


def run_again(request: Request, pk: int) -> HttpResponse:
    return start_or_hand_over(request, RunRequest(rerun_of=get_run(request.project, pk).pk))


def run_accept_jumps(request: Request, pk: int) -> HttpResponse:
    found = get_run(request.project, pk)
    accept_jumps(by=request.member, run=found)
    return done(request, found.get_absolute_url(), "The suite's next run will be measured against this one.")


def run_cancel(request: Request, pk: int) -> HttpResponse:
    found = get_run(request.project, pk)
    cancel_run(by=request.member, run=found)
    return done(request, found.get_absolute_url(), "The run was cancelled.")


def result(request: Request, pk: int, key: str) -> HttpResponse:
    found = get_result(get_run(request.project, pk), key)
    if found.house_rule:
        return _rule_result(request, found)
    context: dict[str, Any] = {
        "result": found,
        "run": found.run,
        "trial": telling_trial(found, request.GET.get("trial", "")),
    }
    context["in_baseline"] = found.run.baseline and found.run.baseline.results.filter(key=key).exists()
    return render(request, "runs/result.html", context | {"variants": with_their_variants(found.run, [found])[0][1]})


def _rule_result(request: Request, rule: Result) -> HttpResponse:
    place, trial = trial_at_fault(rule, number_in(request, "fault"))
    context: dict[str, Any] = {"result": rule, "run": rule.run, "place": place, "trial": trial}
    context["page"] = page_of(request, list(enumerate(rule.faults)), CARDS_A_PAGE)
    if trial:
        context |= {"checked": applied_to(trial.result.spec, rule.spec), "grade": trial.rule_grade(rule.key)}
    return render(request, "house_rules/result.html", context)


def case_results(request: Request, key: str) -> HttpResponse:
    case = get_case(request.project, key)
    page, breaks = page_of(request, case_history(case)), breaks_of(case)
    context = {
        "case": case,
        "page": page,
        "rows": list(zip(page.rows, [*page.rows[1:], None], strict=False)),
        "breaks": breaks,
        "firsts": [one.first_failure.pk for one in breaks if one.last_pass],
    }
    return render(request, "runs/history.html", context | _picture(case, page.number))


def _picture(case: Case, page: int) -> dict[str, Any]:
    """It holds several pages of the table, among them the one that is shown."""
    pages_before = (page - 1) // _PAGES_DRAWN * _PAGES_DRAWN
    start, size = pages_before * PAGE_SIZE, _PAGES_DRAWN * PAGE_SIZE
    # A page more is read, so that a change just before the oldest run that is drawn has its mark too.
    results = list(case_history(case)[start : start + size + PAGE_SIZE])
    current = current_agent(case.project)
    return {
        "picture": draw(points_of(results)[-size:], current.pk if current else None),
        "older_page": pages_before + _PAGES_DRAWN + 1 if len(results) > size else None,
        "newer_page": pages_before - _PAGES_DRAWN + 1 if pages_before else None,
    }


urlpatterns = [
    route("runs/", runs),
    route("runs/new/", run_new, Role.AUTHOR, BOTH),
    route("runs/<int:pk>/", run),
    route("runs/<int:pk>/cancel/", run_cancel, Role.AUTHOR, POST),
    route("runs/<int:pk>/again/", run_again, Role.AUTHOR, POST),
    route("runs/<int:pk>/accept-jumps/", run_accept_jumps, Role.REVIEWER, POST),
    route("runs/<int:pk>/case/<key>/", result),
    route("case/<key>/history/", case_results),
]
