from ninja import Router

from triage.actions.backtests import ask_backtest, flag_backtested
from triage.actions.cases import make_house_rule
from triage.actions.house_rules import set_judge_cap
from triage.api.base import ApiRequest, Body
from triage.core.errors import Conflict
from triage.core.values import JsonObject
from triage.queries.cases import get_case
from triage.queries.house_rules import BreachCount, breach_counts, get_rule, judge_cap_of, judged_counts

router = Router(tags=["house rules"])


class JudgeCapBody(Body):
    questions: int


@router.get("/cases/{case_id}/backtest")
def rule_backtest(request: ApiRequest, case_id: str) -> JsonObject:
    """Which of the latest 10,000 sessions break the rule's newest version. Asking starts the work."""
    backtest = ask_backtest(get_rule(request.project, case_id).latest)
    if backtest.trouble:
        raise Conflict(f"The backtest stopped. {backtest.trouble}")
    return {
        "status": "ready" if backtest.is_ready else "running",
        "checked": backtest.done,
        "total": backtest.total,
        "broken": list(backtest.sessions.order_by("id").values_list("key", flat=True)),
        "flagged_by_nobody": backtest.unnoticed,
        "could_not_tell": backtest.untold,
    }


@router.post("/cases/{case_id}/backtest/flag")
def rule_flag_past(request: ApiRequest, case_id: str) -> JsonObject:
    """Flag for triage the past sessions that the backtest of a rule in force found."""
    return {"flagged": flag_backtested(by=request.member, rule=get_rule(request.project, case_id))}


@router.get("/cases/{case_id}/breaches")
def rule_breaches(request: ApiRequest, case_id: str) -> JsonObject:
    """How many production sessions a rule flagged, by week and by the agent's version."""
    rule = get_rule(request.project, case_id)
    counts = breach_counts(rule)
    return {
        "by_week": [_line("week", count) for count in counts.by_week],
        "by_agent_version": [_line("agent_version", count) for count in counts.by_version],
        "judged": judged_counts(rule),
    }


def _line(name: str, count: BreachCount) -> JsonObject:
    return {name: str(count.label), "breaches": count.breaches, "sessions": count.sessions}


@router.post("/cases/{case_id}/house-rule")
def rule_from_case(request: ApiRequest, case_id: str) -> JsonObject:
    """Draft a house rule from a case's bans."""
    version = make_house_rule(by=request.member, case=get_case(request.project, case_id)).latest
    return {"case": version.spec.to_json(), "version": version.number, "state": version.state}


@router.get("/judge-cap")
def judge_cap(request: ApiRequest) -> JsonObject:
    """How many questions a day the judge may be asked about production sessions."""
    return {"questions": judge_cap_of(request.project)}


@router.put("/judge-cap")
def change_judge_cap(request: ApiRequest, body: JudgeCapBody) -> JsonObject:
    set_judge_cap(by=request.member, questions=body.questions)
    return {"questions": body.questions}
