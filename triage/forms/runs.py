from typing import Any

from django import forms

from triage.actions.plans import RunPlan, plan_named
from triage.core.cases.case import MAX_TRIALS
from triage.core.results.gate import DEFAULT_TRIALS
from triage.forms.base import SEVERITIES, cleaned
from triage.models.projects import Project
from triage.queries.agents import list_agents
from triage.queries.comparisons import comparable_runs
from triage.queries.releases import standing_releases


def agent_choices(project: Project) -> list[tuple[int, str]]:
    return [(agent.pk, agent.label + (", current" if agent.is_current else "")) for agent in list_agents(project)]


class GateForm(forms.Form):
    """What a run and a suite both say."""

    trials = forms.IntegerField(
        label="Trials of each case",
        min_value=1,
        max_value=MAX_TRIALS,
        initial=DEFAULT_TRIALS,
        help_text="An agent may answer differently each time, so each case is tried this often.",
    )
    block_at = forms.ChoiceField(
        label="Lowest severity that blocks",
        choices=SEVERITIES,
        initial="medium",
        help_text="A failed case of this severity or higher turns the gate red.",
    )
    min_score = forms.FloatField(
        label="Minimum score",
        required=False,
        min_value=0,
        max_value=1,
        help_text="From 0 to 1. A lower score is red too.",
    )
    cache = forms.BooleanField(
        label="Reuse cached replies",
        required=False,
        help_text="Where the same version was sent the same thing before, its reply is graded again with no new call.",
    )


class RunForm(GateForm):
    what = forms.CharField(label="Cases")
    agent = forms.TypedChoiceField(coerce=int)
    field_order = ["what", "agent"]

    def __init__(self, project: Project, data: Any = None, *, wanted: str = "") -> None:
        """`wanted` is `in_force`, `release:NAME` or `case:ID`."""
        super().__init__(data, initial={"what": wanted, "block_at": project.block_at})
        self._project = project
        choices = {"in_force": "Every case in force"}
        choices |= {f"release:{release.name}": f"Release {release.name}" for release in standing_releases(project)[:20]}
        if wanted and wanted not in choices:
            choices[wanted] = wanted.replace(":", " ", 1).capitalize()
        self.fields["what"].widget = forms.Select(choices=list(choices.items()))
        self.fields["agent"] = forms.TypedChoiceField(coerce=int, choices=agent_choices(project))

    def plan(self) -> RunPlan:
        return plan_named(self._project, cleaned(self)["what"])


class CompareForm(forms.Form):
    before = forms.IntegerField(label="Baseline")
    after = forms.IntegerField(label="New run")
    jump_percent = forms.FloatField(label="Show rises over, in percent", required=False, min_value=0)

    def __init__(self, project: Project, asked: Any) -> None:
        """A side that is not asked for is the newest run, or the one before the other side."""
        runs = comparable_runs(project).only("project", "title", "agent_label")
        named = [
            int(text) for side in ("before", "after") if (text := asked.get(side, "")).isdecimal() and len(text) < 19
        ]
        listed = {run.pk: run for run in (*runs[:40], *runs.filter(pk__in=named))}
        after = asked.get("after") or str(next(iter(listed), ""))
        others = sorted((pk for pk in listed if str(pk) != after), reverse=True)
        earlier = [pk for pk in others if named and pk < named[-1]] or others
        before = asked.get("before") or next(iter(earlier), "")
        super().__init__({"before": before, "after": after, "jump_percent": asked.get("jump_percent")})
        self.has_enough = bool(before and after)
        self.runs = list(listed.values())


class BarForm(forms.Form):
    block_at = forms.ChoiceField(
        label="Lowest severity that blocks",
        choices=SEVERITIES,
        help_text="The overview's gate uses this, whatever a run was started with. Safety cases always block.",
    )
