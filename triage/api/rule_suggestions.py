from ninja import Router

from triage.actions.rule_suggestions import search_again, search_if_needed
from triage.api.base import ApiRequest
from triage.core.values import JsonObject
from triage.models.rule_suggestions import RuleSearch
from triage.queries.rule_suggestions import suggested_rules

router = Router(tags=["cases"])


def _search_json(request: ApiRequest, search: RuleSearch) -> JsonObject:
    rules = suggested_rules(request.project)
    evidence = {}
    for rule in rules:
        exceptions = [one.session.key for one in rule.exceptions.all()]
        evidence[rule.spec.id] = {"kind": rule.kind, "tested": rule.tested, "kept": rule.kept, "exceptions": exceptions}
    items = [rule.body for rule in rules]
    answer = {"status": search.status, "count": len(items), "items": items, "evidence": evidence}
    return answer | {"detail": search.trouble} if search.trouble else answer


@router.get("/house-rule-suggestions")
def suggestions(request: ApiRequest) -> JsonObject:
    """Asking starts the work, so ask again until `status` is not "running". Each item can be sent to POST /cases."""
    return _search_json(request, search_if_needed(by=request.member))


@router.post("/house-rule-suggestions")
def look_again(request: ApiRequest) -> JsonObject:
    """Search now, though little has changed since the last search."""
    return _search_json(request, search_again(by=request.member))
