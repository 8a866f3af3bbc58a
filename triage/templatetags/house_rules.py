"""Sentences about house rules and their backtests."""

from collections.abc import Mapping
from datetime import date

from django import template
from django.db.models import QuerySet
from django.template import RequestContext

from triage.core.cases.case import CaseSpec
from triage.core.drafting.rule_from_case import rule_from
from triage.core.text import counted, first_few
from triage.models.runs import Result, Run
from triage.models.sessions import Session
from triage.queries.backtests import BacktestView, with_reasons
from triage.queries.house_rules import BreachCount, list_rules

register = template.Library()

_SESSIONS_SHOWN = 5


@register.simple_tag
def backtest_sentence(backtest: BacktestView, rule: CaseSpec) -> str:
    if rule.expect.checks == ["criteria"]:
        return "Only the judge can tell who breaks this, so it has no backtest."
    if not backtest.total:
        return "There is no session to try it on yet."
    sessions = "the last session" if backtest.total == 1 else f"the last {backtest.total:,} sessions"
    if not backtest.broken:
        return f"This would have flagged none of {sessions}."
    flagged = f"This would have flagged {len(backtest.broken):,} of {sessions}"
    return f"{flagged}, {backtest.unnoticed or 'none'} of them flagged by nobody."


@register.simple_tag
def backtest_cautions(backtest: BacktestView, rule: CaseSpec) -> list[str]:
    cautions = []
    if backtest.total and backtest.tools_unseen:
        cautions.append(f"None of these sessions calls {first_few(backtest.tools_unseen, 5)}. Is it spelt rightly?")
    if backtest.untold:
        cautions.append(f"In {counted(backtest.untold, 'session')} it could not be told, for want of a record.")
    if rule.expect.criteria and rule.expect.checks != ["criteria"]:
        cautions.append("Its criteria are left out of this, since only the judge can answer them.")
    return cautions


@register.simple_tag(takes_context=True)
def breaking_sessions(context: RequestContext, backtest: BacktestView, rule: CaseSpec) -> list[tuple[Session, str]]:
    return with_reasons(rule, context["project"], list(backtest.sessions[:_SESSIONS_SHOWN]))


@register.simple_tag
def judged_sentence(judged: Mapping[str, int], cap: int) -> str:
    if not cap and not judged:
        return "Its criteria are not checked on production, since the judge may be asked no question a day."
    sentence = (
        f"Its criteria are checked on a sample only: the judge has read {counted(sum(judged.values()), 'session')}"
    )
    sentence += f", and found {judged.get('fail', 0):,} to break it"
    if untold := judged.get("indeterminate"):
        sentence += f", with {untold:,} that it could not tell"
    return f"{sentence}."


@register.filter
def count_label(count: BreachCount) -> str:
    if isinstance(count.label, date):
        return f"{count.label.day} {count.label:%b %Y}"
    return count.label or "Not given"


@register.filter
def could_be_a_rule(case: CaseSpec) -> bool:
    return rule_from(case) is not None


@register.simple_tag(takes_context=True)
def rules_to_tick(context: RequestContext, case: CaseSpec) -> list[tuple[str, str]]:
    """Each rule's id and name. Those that the case is exempt from come first, in its order, even if they are gone."""
    names = dict(list_rules(context["project"]).filter(retirement=None).order_by("id").values_list("key", "title"))
    return [(key, names.get(key) or key) for key in dict.fromkeys([*case.exempt_from, *names])]


@register.filter
def tried_case(run: Run) -> Result | None:
    return run.results.filter(house_rule=False).first()


@register.filter
def rules_not_held(run: Run) -> QuerySet[Result]:
    return run.results.filter(house_rule=True).exclude(verdict__in=("", "pass"))
