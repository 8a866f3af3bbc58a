from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.flags import save_flag_rules
from triage.core.text import counted
from triage.core.traffic.flag_rules import RULES, FlagRules
from triage.forms.flag_rules import FlagRulesForm
from triage.models.people import Role
from triage.queries.flags import RECENT, flag_rules_of, forecast
from triage.views.base import POST, Request, done, route
from triage.views.editing import edits

_TRIED_ON = 30


def flag_rules(request: Request) -> HttpResponse:
    rules = flag_rules_of(request.project)
    form, expected = FlagRulesForm(initial=dict(rules)), forecast(request.project, rules, _TRIED_ON)
    rows = [
        {"name": name, "rule": rule, "count": expected.by_rule[name], "fields": [form[one] for one in rule.settings]}
        for name, rule in RULES.items()
    ]
    context = {"rules": rules, "form": form, "rows": rows, "forecast": expected, "recent": RECENT}
    return render(request, "flag_rules/settings.html", context)


def _save(request: Request, rules: FlagRules) -> HttpResponse:
    recent = "apply_to_recent" in request.POST
    flagged = save_flag_rules(by=request.member, rules=rules, apply_to_recent=recent)
    outcome = f"{counted(flagged, 'recent session')} got a flag." if recent else "They hold for sessions from now on."
    return done(request, request.project.url("flag_rules"), f"The rules are saved. {outcome}")


@edits(lambda request: FlagRulesForm(initial=dict(flag_rules_of(request.project))))
def flag_rules_save(request: Request) -> HttpResponse:
    return _save(request, FlagRulesForm(request.POST).rules())


def flag_rules_all_on(request: Request) -> HttpResponse:
    return _save(request, flag_rules_of(request.project).replace(on=list(RULES)))


urlpatterns = [
    route("settings/flag-rules/", flag_rules),
    route("settings/flag-rules/save/", flag_rules_save, Role.ADMIN, POST),
    route("settings/flag-rules/all-on/", flag_rules_all_on, Role.ADMIN, POST),
]
