from typing import Any

from django import forms

from triage.actions.runs import Plan, plan_in_force, plan_newest, plan_release
from triage.core.case import MAX_TRIALS
from triage.core.gate import DEFAULT_TRIALS
from triage.forms.base import SEVERITIES, cleaned
from triage.models.projects import Project
from triage.queries.agents import list_agents
from triage.queries.cases import get_case
from triage.queries.releases import get_release, list_releases


class RunForm(forms.Form):
    what = forms.CharField(label="Cases")
    agent = forms.TypedChoiceField(coerce=int)
    trials = forms.IntegerField(label="Trials of each case", min_value=1, max_value=MAX_TRIALS, initial=DEFAULT_TRIALS)
    block_at = forms.ChoiceField(label="Lowest severity that blocks", choices=SEVERITIES, initial="medium")
    min_score = forms.FloatField(
        label="Minimum score", required=False, min_value=0, max_value=1, help_text="From 0 to 1."
    )

    def __init__(self, project: Project, data: Any = None, *, wanted: str = "") -> None:
        """`wanted` is `in_force`, `release:NAME` or `case:ID`."""
        super().__init__(data, initial={"what": wanted})
        self._project = project
        choices = {"in_force": "Every case in force"}
        choices |= {f"release:{release.name}": f"Release {release.name}" for release in list_releases(project)[:20]}
        if wanted and wanted not in choices:
            choices[wanted] = wanted.replace(":", " ", 1).capitalize()
        self.fields["what"].widget = forms.Select(choices=list(choices.items()))
        agents = [(a.pk, a.label + (", current" if a.is_current else "")) for a in list_agents(project)]
        self.fields["agent"] = forms.TypedChoiceField(coerce=int, choices=agents)

    def plan(self) -> Plan:
        kind, _, name = cleaned(self)["what"].partition(":")
        if kind == "release":
            return plan_release(get_release(self._project, name))
        return plan_newest([get_case(self._project, name)]) if kind == "case" else plan_in_force(self._project)
