import json
from collections.abc import Sequence
from functools import cached_property

from django.db import models

from triage.core.connections.pulls import SERVICE_NAMES, Position, PullSettings
from triage.core.values import dumps
from triage.models.connections import Connection
from triage.models.fields import JsonText
from triage.models.people import User
from triage.models.projects import Project
from triage.models.sealing import seal, unseal


class TraceSource(Connection):
    """The Langfuse or LangSmith project that sessions are pulled from. It holds no text of theirs."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    #: Sessions arrive in this person's name.
    saved_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    #: Goes up with each change, so that a pull which began before it saves nothing more.
    revision = models.PositiveIntegerField(default=0)
    #: Sealed, since a service's cursor may hold an id, and an id may be personal data.
    sealed_positions = models.TextField(blank=True)
    #: Traces that began before this have been read.
    read_up_to = models.DateTimeField(null=True)
    #: Null while it is paused.
    next_at = models.DateTimeField(null=True)

    # The last pull, or the one under way.
    finished_at = models.DateTimeField(null=True)
    #: Sessions `created`, `updated`, `duplicates`, `erased`, `unreadable` and `without_an_agent`.
    counts = JsonText(default=dict)
    #: Why it stopped early.
    problem = models.TextField(blank=True)
    #: How many pulls in a row have.
    failures = models.PositiveIntegerField(default=0)
    #: Why the latest conversations that were left out could not be read, redacted. It outlasts the pull.
    left_out = JsonText(default=list)

    @cached_property
    def settings(self) -> PullSettings:
        return PullSettings.from_json(self.options)

    @property
    def service_name(self) -> str:
        return SERVICE_NAMES[self.settings.service]

    def keep_positions(self, positions: Sequence[Position]) -> None:
        self.sealed_positions = seal(dumps([position.to_json() for position in positions]).encode()).decode()
        self.read_up_to = positions[0].start

    def open_positions(self) -> list[Position]:
        return [Position.from_json(one) for one in json.loads(unseal(self.sealed_positions))]
