"""House rules: their list, a rule's backtest, and its breaches in production. A rule's card is that of any case."""

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.backtests import ask_backtest, flag_backtested
from triage.actions.cases import make_house_rule
from triage.actions.house_rules import set_judge_cap
from triage.core.text import counted
from triage.forms.base import cleaned
from triage.forms.house_rules import JudgeCapForm
from triage.forms.reviews import VersionForm
from triage.models.people import Role
from triage.models.reviews import Kind
from triage.queries.backtests import with_reasons
from triage.queries.cases import get_case, get_version
from triage.queries.house_rules import (
    breach_counts,
    flagged_by,
    get_rule,
    judge_cap_of,
    judged_counts,
    list_rules,
    with_recent_breaches,
)
from triage.queries.judge import judge_of
from triage.queries.reviews import unseen_by
from triage.views.base import POST, Request, done, page_of, route
from triage.views.editing import edits


def _cap_form(request: Request) -> JudgeCapForm:
    return JudgeCapForm(initial={"questions": judge_cap_of(request.project)})


def house_rules(request: Request) -> HttpResponse:
    context = {
        "page": page_of(request, with_recent_breaches(list_rules(request.project))),
        # A disputed state would give away another reviewer's verdict.
        "unseen": set(unseen_by(request.member).filter(kind=Kind.VERSION).values_list("case", flat=True)),
        "form": _cap_form(request),
        "has_judge": judge_of(request.project) is not None,
    }
    return render(request, "house_rules/list.html", context)


def rule_backtest(request: Request, key: str, number: int) -> HttpResponse:
    rule = get_rule(request.project, key)
    version = get_version(rule, number)
    backtest = None if version.spec.gaps else ask_backtest(version)
    context = {
        "case": rule,
        "version": version,
        "backtest": backtest,
        "is_going": backtest and not backtest.is_ready and not backtest.trouble,
        "may_flag": version.pk == rule.in_force_id and not rule.retirement_id,
    }
    return render(request, "house_rules/backtest.html", context)


def rule_backtest_sessions(request: Request, key: str, number: int) -> HttpResponse:
    rule = get_rule(request.project, key)
    version = get_version(rule, number)
    backtest = ask_backtest(version)
    page = page_of(request, backtest.sessions)
    context = {"case": rule, "version": version, "backtest": backtest, "page": page}
    context["rows"] = with_reasons(version.spec, request.project, page.rows)
    return render(request, "house_rules/backtest_sessions.html", context)


def rule_breaches(request: Request, key: str) -> HttpResponse:
    rule = get_rule(request.project, key)
    spec, page = (rule.in_force or rule.latest).spec, page_of(request, flagged_by(rule))
    context = {
        "case": rule,
        "spec": spec,
        "counts": breach_counts(rule),
        "judged": judged_counts(rule),
        "judge_cap": judge_cap_of(request.project),
        "page": page,
        "rows": with_reasons(spec, request.project, page.rows),
    }
    return render(request, "house_rules/breaches.html", context)


def rule_flag_past(request: Request, key: str) -> HttpResponse:
    flagged = flag_backtested(by=request.member, rule=get_rule(request.project, key))
    said = f"Flagged {counted(flagged, 'session')} for triage." if flagged else "Each was flagged or decided already."
    return done(request, request.project.url("rule_breaches", key), said)


def rule_from_case(request: Request, key: str) -> HttpResponse:
    number = cleaned(VersionForm(request.POST))["version"]
    rule = make_house_rule(by=request.member, case=get_case(request.project, key), number=number)
    said = "This draft has the card's bans. Word them so that they hold in any conversation, and watch the backtest."
    return done(request, request.project.url("case_edit", rule.key), said)


@edits(_cap_form)
def rule_judge_cap_save(request: Request) -> HttpResponse:
    set_judge_cap(by=request.member, **cleaned(JudgeCapForm(request.POST)))
    return done(request, request.project.url("house_rules"), "The judge's daily cap was saved.")


urlpatterns = [
    route("house-rules/", house_rules),
    route("house-rules/judge-cap/", rule_judge_cap_save, Role.ADMIN, POST),
    route("case/<key>/v<int:number>/backtest/", rule_backtest),
    route("case/<key>/v<int:number>/backtest/sessions/", rule_backtest_sessions),
    route("case/<key>/breaches/", rule_breaches),
    route("case/<key>/flag-past/", rule_flag_past, Role.AUTHOR, POST),
    route("case/<key>/make-rule/", rule_from_case, Role.AUTHOR, POST),
]
