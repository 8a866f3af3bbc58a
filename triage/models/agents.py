from functools import cached_property

from django.db import models
from django.db.models import Q

from triage.core.connections.settings import HttpShape, ModelSettings
from triage.core.errors import Conflict
from triage.core.values import digest
from triage.models.connections import Connection
from triage.models.fields import JsonText
from triage.models.projects import Project


class AgentKind(models.TextChoices):
    HTTP = "http", "HTTP endpoint"
    MODEL = "model", "Model with a prompt"
    REPLAY = "replay", "Scripted replay"
    RECORDED = "recorded", "Recorded transcripts"


#: The kinds that answer from an uploaded file.
CANNED = (AgentKind.REPLAY, AgentKind.RECORDED)


class Agent(Connection):
    project = models.ForeignKey(Project, models.CASCADE, related_name="agents", db_index=False)
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=AgentKind, default=AgentKind.HTTP)
    version = models.CharField(max_length=100, blank=True)
    concurrency = models.PositiveIntegerField(default=4)
    #: The one that runs sent from CI are filed under. It is in no list, and cannot be run.
    stands_for_ci = models.BooleanField(default=False)
    #: Stands for production.
    is_current = models.BooleanField(default=False)
    #: Put away with its runs. It is in no picker or schedule, and cannot be run until it is brought back.
    is_archived = models.BooleanField(default=False)
    #: An admin's word. Read `has_no_tools`, which lets a call outweigh it.
    said_to_have_no_tools = models.BooleanField(default=False)
    #: Whether it has been seen to take its tools from `tools_url`. None until it has called one.
    takes_fixtures = models.BooleanField(null=True)
    #: A run saw it go round the fixtures. One good connection test cannot undo that; a new version can.
    live_in_run = models.BooleanField(default=False)
    #: The names of the tools that this version has been seen to take from fixtures.
    fixture_tools = JsonText(default=list)
    #: A team's own fake or staging tools, which answer look-ups that find no fixture.
    tools_backend = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="agent_name_once"),
            models.UniqueConstraint(fields=["project"], condition=Q(is_current=True), name="agent_one_current"),
            models.CheckConstraint(condition=Q(concurrency__gte=1), name="agent_has_a_lane"),
            models.CheckConstraint(condition=~Q(is_current=True, kind__in=CANNED), name="agent_current_is_real"),
            models.CheckConstraint(condition=~Q(is_current=True, is_archived=True), name="agent_current_is_in_use"),
        ]

    @property
    def label(self) -> str:
        """Names the agent and its version, as a run records it."""
        return f"{self.name} ({self.version})" if self.version else self.name

    @property
    def fingerprint(self) -> str:
        """Changes with its version, address or prompt, and not with its name."""
        return digest([self.version, self.url, self.options])

    @property
    def is_canned(self) -> bool:
        return self.kind in CANNED

    @property
    def is_live(self) -> bool:
        return self.takes_fixtures is False

    @property
    def has_no_tools(self) -> bool:
        """No run or test can show this, so an admin says it. It holds until the agent is seen to call a tool."""
        return self.said_to_have_no_tools and self.takes_fixtures is None

    @property
    def warning(self) -> str:
        """Blank if a run of it may start by itself."""
        if self.takes_fixtures or self.has_no_tools:
            return ""
        seen = "is live: it does not take" if self.is_live else "has not been seen to take"
        return (
            f"{self.name} {seen} all its tools from fixtures. "
            "It may call real ones, and really refund or cancel something."
        )

    def require_in_use(self) -> None:
        if self.is_archived:
            raise Conflict(f"{self.name} is archived. An admin can bring it back under Settings, Agents.")

    @cached_property
    def shape(self) -> HttpShape:
        return HttpShape.from_json(self.options)

    @cached_property
    def model_settings(self) -> ModelSettings:
        return ModelSettings.from_json(self.options)


class CannedCase(models.Model):
    """One case's part of an uploaded file: its recorded trials, or its scripted replies."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="canned", db_index=False)
    key = models.CharField(max_length=100)
    count = models.PositiveIntegerField()
    entries = JsonText()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "key"], name="canned_case_once")]
