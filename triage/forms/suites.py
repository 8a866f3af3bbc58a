from typing import Any, get_args

from django import forms

from triage.actions.suites import SuiteSettings
from triage.core.cases.case import Bucket
from triage.core.cases.selection import LIVE_SAFE
from triage.core.errors import InvalidInput
from triage.core.text import as_label
from triage.forms.base import SEVERITIES, cleaned
from triage.forms.runs import GateForm, agent_choices
from triage.models.agents import Agent
from triage.models.projects import Project
from triage.models.suites import Suite
from triage.queries.agents import get_agent
from triage.queries.releases import standing_releases

_BUCKETS = [(bucket, as_label(bucket)) for bucket in get_args(Bucket)]
_BOXES = forms.CheckboxSelectMultiple


class SuiteForm(GateForm):
    name = forms.CharField(max_length=100)
    tags = forms.CharField(required=False, help_text="With commas between. A case needs any one of them.")
    buckets = forms.MultipleChoiceField(choices=_BUCKETS, required=False, widget=_BOXES)
    severities = forms.MultipleChoiceField(choices=SEVERITIES, required=False, widget=_BOXES)
    live = forms.BooleanField(
        label="Run live, with real tools",
        required=False,
        help_text=f"No fixtures are offered, so only approved cases with the tag {LIVE_SAFE} are run.",
    )
    max_jump_percent = forms.FloatField(
        label="Largest rise in turns, tokens or cost, in percent",
        required=False,
        min_value=0,
        help_text="A blocking case that rises by more than this since the last green run makes the gate red.",
    )
    cron = forms.CharField(
        label="Schedule",
        required=False,
        max_length=100,
        widget=forms.TextInput({"list": "schedules"}),
        help_text="Pick one, or write cron: minute, hour, day, month, weekday. 0 6 * * 1-5 is 06:00 on working days.",
    )
    time_zone = forms.CharField(initial="UTC", max_length=64, widget=forms.TextInput({"list": "zones"}))

    def __init__(self, project: Project, suite: Suite | None, data: Any = None) -> None:
        super().__init__(data, initial=_initial(project, suite))
        self._project = project
        sources = {"": "Every case in force", "latest": "The newest release"}
        names = [*(release.name for release in standing_releases(project)[:50]), *([suite.release] if suite else [])]
        sources |= {name: f"Release {name}" for name in names if name not in sources}
        self.fields["release"] = forms.ChoiceField(
            label="Cases", label_suffix="", choices=list(sources.items()), required=False
        )
        self.fields["agents"] = forms.TypedMultipleChoiceField(
            coerce=int, choices=agent_choices(project), widget=_BOXES
        )

    def clean_tags(self) -> list[str]:
        tags = list(dict.fromkeys(filter(None, map(str.strip, self.cleaned_data["tags"].split(",")))))
        if len(tags) > 50 or any(len(tag) > 100 for tag in tags):
            raise InvalidInput("Tags: give up to 50, each of up to 100 characters.")
        return tags

    def settings(self) -> SuiteSettings:
        return SuiteSettings(**{name: cleaned(self)[name] for name in SuiteSettings.model_fields})

    def chosen_agents(self) -> list[Agent]:
        return [get_agent(self._project, pk) for pk in cleaned(self)["agents"]]


def _initial(project: Project, suite: Suite | None) -> dict[str, Any]:
    if suite is None:
        current = [agent.pk for agent in project.agents.filter(is_current=True)]
        return {"agents": current, "block_at": project.block_at}
    values = {name: getattr(suite, name) for name in SuiteSettings.model_fields}
    return values | {"tags": ", ".join(suite.tags), "agents": [agent.pk for agent in suite.agents.all()]}
