from functools import cached_property

from django.db import models

from triage.core.transcript import Transcript
from triage.models.agents import Agent
from triage.models.fields import JsonText
from triage.models.projects import Project


class Probe(models.Model):
    """The latest connection test of an agent or, with no agent, of the project's judge."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    agent = models.OneToOneField(Agent, models.CASCADE, null=True, related_name="+")
    message = models.TextField(blank=True)
    entry_state = JsonText(default=dict)
    tool_result = JsonText(default=dict)
    #: Null until a worker has done it.
    outcome = JsonText(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    @cached_property
    def transcript(self) -> Transcript | None:
        found = (self.outcome or {}).get("transcript")
        return Transcript.from_json(found) if found else None
