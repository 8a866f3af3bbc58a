from contextlib import suppress
from functools import cached_property

from django.db import models
from django.db.models import Q

from triage.core.redaction import Replaced
from triage.core.session import FLAG_REASONS, FlagData, SessionData
from triage.core.transcript import Transcript
from triage.models.fields import JsonText
from triage.models.people import User
from triage.models.projects import Project

#: The keys of a session's metadata that its page shows as notices.
NOTICES = ("content_not_captured", "not_read")


class Triage(models.TextChoices):
    UNFLAGGED = "", "Not flagged"
    OPEN = "open", "Waiting for triage"
    PROMOTED = "promoted", "Became a case"
    DISMISSED = "dismissed", "Dismissed"


class Session(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="sessions", db_index=False)
    #: The id that it came with, redacted like the rest.
    key = models.TextField()
    #: A keyed fingerprint of that id as it came, by which the session is known when it is sent again.
    origin = models.CharField(max_length=32, blank=True)
    #: Of the session as it last arrived, before any text was redacted by hand.
    content_hash = models.CharField(max_length=64)
    summary = models.TextField()
    call_count = models.PositiveIntegerField()
    agent_version = models.TextField(blank=True)
    status = models.TextField(blank=True)
    started_at = models.DateTimeField(null=True)
    received_at = models.DateTimeField(auto_now_add=True)
    flagged_at = models.DateTimeField(null=True)
    triage = models.CharField(max_length=10, choices=Triage, blank=True)
    #: The names of the tools that it called.
    tools = JsonText(default=list)
    #: Each `Selected` text, to be redacted again if the session is sent again.
    selections = JsonText(default=list)
    #: Each `Replaced`.
    stand_ins = JsonText(default=list)
    #: Rises through the project's sessions each time one is stored, so that a job can read on from where it stopped.
    revision = models.BigIntegerField(default=0)
    # The long columns come last: SQLite reads a row from its start.
    metadata = JsonText(default=dict)
    body = JsonText()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="session_key_once")]
        indexes = [
            models.Index(fields=["project", "-id"]),
            models.Index(fields=["project", "triage", "-flagged_at"]),
            models.Index(fields=["project", "origin"]),
            models.Index(fields=["project", "revision"]),
            models.Index(fields=["project", "received_at"]),
            models.Index(fields=["project", "started_at"]),
            models.Index(fields=["project", "-id"], condition=Q(flagged_at__isnull=False), name="session_flagged"),
        ]

    def get_absolute_url(self) -> str:
        return self.project.url("session", self.pk)

    @cached_property
    def transcript(self) -> Transcript:
        return Transcript.from_json(self.body)

    def forget_transcript(self) -> None:
        """Have `transcript` read again, after `body` has changed."""
        with suppress(AttributeError):  # it had not been read
            del self.transcript

    @property
    def replaced(self) -> list[Replaced]:
        return [Replaced(*one) for one in self.stand_ins]

    @property
    def not_read(self) -> list[str]:
        return SessionData(self.key, Transcript(), metadata=self.metadata).not_read

    def to_core(self) -> SessionData:
        return self.around(self.transcript)

    def around(self, transcript: Transcript) -> SessionData:
        flags = tuple(FlagData(flag.reason, flag.note) for flag in self.flags.all())
        return SessionData(self.key, transcript, self.started_at, self.agent_version, self.status, self.metadata, flags)


class Flag(models.Model):
    session = models.ForeignKey(Session, models.CASCADE, related_name="flags", db_index=False)
    reason = models.CharField(max_length=20, choices=FLAG_REASONS)
    note = models.TextField(blank=True)
    #: Of the reason and note, so that the same flag sent twice is kept once.
    content_hash = models.CharField(max_length=64)
    #: The name of the rule that raised it, if one did.
    rule = models.CharField(max_length=20, blank=True)
    #: The house rule that the session broke, and the position of the message at fault, if one is.
    house_rule = models.ForeignKey("triage.Case", models.CASCADE, null=True, related_name="breaches")
    message = models.PositiveIntegerField(null=True)
    #: Null when the flag came with the session, or from a rule.
    flagged_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["session", "content_hash"], name="flag_once")]
