"""Writing a case."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.cases import create_case, edit_case
from triage.formats.case_yaml import dump_yaml, read_case_yaml
from triage.forms.base import cleaned
from triage.forms.cases import YamlForm
from triage.models.cases import Case
from triage.models.people import Role
from triage.queries.cases import get_case
from triage.views.base import BOTH, Request, done, route

_NEW_CASE = {
    "title": "",
    "severity": "medium",
    "provenance": {"kind": "edge_case"},
    "input": "",
    "fixtures": [],
    "expect": {"tool_calls": [], "tools_not_called": [], "final_contains": []},
}


def case_edit(request: Request, key: str | None = None) -> HttpResponse:
    case = get_case(request.project, key) if key else None
    if request.method == "POST":
        return done(request, _save(request, case).get_absolute_url(), "The draft was saved.")
    initial = {"yaml": dump_yaml(case.latest.spec.replace(version=None).to_json() if case else _NEW_CASE)}
    seen = {"base_version": case.latest.number, "base_revision": case.latest.revision} if case else {}
    return render(request, "editor/yaml.html", {"case": case, "form": YamlForm(initial=initial | seen)})


def _save(request: Request, case: Case | None) -> Case:
    values = cleaned(YamlForm(request.POST))
    spec, warnings = read_case_yaml(values.pop("yaml"))
    if case:
        edit_case(by=request.member, case=case, spec=spec, **values)
    case = case or create_case(by=request.member, spec=spec)
    for warning in warnings:
        messages.warning(request, warning)
    return case


urlpatterns = [
    route("cases/new/", case_edit, Role.AUTHOR, BOTH),
    route("case/<key>/edit/", case_edit, Role.AUTHOR, BOTH),
]
