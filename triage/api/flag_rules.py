from ninja import Router

from triage.actions.flags import save_flag_rules
from triage.api.base import ApiRequest, Body
from triage.core.traffic.flag_rules import RULES, FlagRules
from triage.core.values import JsonObject
from triage.queries.flags import flag_rules_of, forecast

router = Router(tags=["sessions"])


class RulesBody(Body):
    rules: JsonObject
    apply_to_recent: bool = False


@router.get("/flag-rules")
def flag_rules(request: ApiRequest) -> JsonObject:
    """The rules, and how many of the recent sessions each would flag, whether it is on or not."""
    rules = flag_rules_of(request.project)
    expected = forecast(request.project, rules)
    would_flag = {name: expected.by_rule[name] for name in RULES}
    return {"rules": dict(rules), "recent_sessions": expected.sessions, "would_flag": would_flag}


@router.put("/flag-rules")
def change_flag_rules(request: ApiRequest, body: RulesBody) -> JsonObject:
    """A setting that is left out goes back to its default."""
    rules = FlagRules.from_json(body.rules)
    flagged = save_flag_rules(by=request.member, rules=rules, apply_to_recent=body.apply_to_recent)
    return {"rules": dict(rules), "flagged": flagged}
