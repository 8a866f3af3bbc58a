"""Triage rounds. No row here holds a session's text, so erasing a session leaves none behind."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from triage.core.cadence import Cadence
from triage.models.cases import Case
from triage.models.failure_modes import FailureMode
from triage.models.people import User
from triage.models.projects import Project
from triage.models.sessions import Session


class Schedule(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, related_name="triage_schedule")
    #: 0 when rounds are opened only by hand.
    weeks = models.PositiveSmallIntegerField(default=1)
    weekday = models.PositiveSmallIntegerField(default=0)
    hour = models.PositiveSmallIntegerField(default=9)
    zone = models.CharField(max_length=64, default="UTC")
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    since = models.DateTimeField(default=timezone.now)

    @property
    def cadence(self) -> Cadence | None:
        return Cadence(self.weeks, self.weekday, self.hour, self.zone, self.since) if self.weeks else None


class Round(models.Model):
    GROUPING, READY = "grouping", "ready"

    project = models.ForeignKey(Project, models.CASCADE, related_name="rounds", db_index=False)
    number = models.PositiveIntegerField()
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    #: The local day of the cadence that opened it. Null when a person did.
    due_on = models.DateField(null=True)
    opened_at = models.DateTimeField(default=timezone.now)
    status = models.CharField(max_length=10, default=GROUPING)
    #: Why grouping gave up.
    trouble = models.TextField(blank=True)
    first_ready_at = models.DateTimeField(null=True)
    #: Rises with every change, so that an open page can ask whether it is stale.
    revision = models.PositiveIntegerField(default=0)
    closed_at = models.DateTimeField(null=True)
    #: Null when the next round's opening closed it.
    closed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="round_number_once"),
            models.UniqueConstraint(fields=["project", "due_on"], name="round_due_once"),
            models.UniqueConstraint(fields=["project"], condition=Q(closed_at=None), name="round_one_open"),
        ]

    def get_absolute_url(self) -> str:
        return self.project.url("round_record", self.number)


class Group(models.Model):
    round = models.ForeignKey(Round, models.CASCADE, related_name="groups")
    score = models.FloatField(default=0)
    #: Rises when sessions join, so that no decision covers sessions that its maker was not shown.
    revision = models.PositiveIntegerField(default=0)
    like_mode = models.ForeignKey(FailureMode, models.SET_NULL, null=True, related_name="+")
    like_case = models.ForeignKey(Case, models.SET_NULL, null=True, related_name="+")


class Outcome(models.TextChoices):
    NEW_MODE = "new_mode", "New failure mode"
    KNOWN_MODE = "known_mode", "Known failure mode"
    NOT_A_FAILURE = "not_a_failure", "Not a failure"
    NOT_WORTH = "not_worth", "Not worth a case"
    LATER = "later", "Later"
    PROMOTED = "promoted", "Became a case"


class Lack(models.TextChoices):
    """The four tests of whether a failure deserves a case."""

    REPRODUCIBLE = "reproducible", "Not reproducible"
    REPRESENTATIVE = "representative", "Not representative"
    CONSEQUENTIAL = "consequential", "Not consequential"
    NOVEL = "novel", "Not novel"


class Decision(models.Model):
    round = models.ForeignKey(Round, models.CASCADE, related_name="decisions")
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    outcome = models.CharField(max_length=15, choices=Outcome)
    mode = models.ForeignKey(FailureMode, models.PROTECT, null=True, related_name="decisions")
    lack = models.CharField(max_length=15, choices=Lack, blank=True)
    case = models.ForeignKey(Case, models.SET_NULL, null=True, related_name="+")
    #: How many sessions it covered, even if some have since been erased.
    size = models.PositiveIntegerField()
    at = models.DateTimeField(auto_now_add=True)


class Entry(models.Model):
    """A session in a round."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="entries", db_index=False)
    group = models.ForeignKey(Group, models.CASCADE, related_name="entries")
    session = models.ForeignKey(Session, models.CASCADE, related_name="entries")
    decision = models.ForeignKey(Decision, models.SET_NULL, null=True, related_name="entries")
    #: Its likeness to its group, from 0 to 1.
    typicality = models.FloatField()
    #: Its gravest flag, and when the conversation took place.
    reason = models.CharField(max_length=20)
    happened_at = models.DateTimeField()
    #: It was left undecided, or put off, in the round before.
    carried = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "session"], name="entry_once")]
