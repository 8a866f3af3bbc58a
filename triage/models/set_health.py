"""The set's health. No row here holds the text of a session or a case, so erasure leaves none behind."""

from functools import cached_property

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from triage.core.set_health.figures import Figures
from triage.models.cases import Case, Version
from triage.models.fields import JsonText
from triage.models.people import User
from triage.models.projects import Project


class Targets(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    fewest = models.PositiveIntegerField(default=20)
    most = models.PositiveIntegerField(default=50)
    #: A card is stale once it has been neither approved nor confirmed for this long.
    stale_days = models.PositiveIntegerField(default=30)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(fewest__lte=F("most")), name="targets_are_a_range")]


class Snapshot(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    #: When the measuring began, and how long it took.
    measured_at = models.DateTimeField(null=True)
    seconds = models.FloatField(default=0)
    #: The project's newest audit entry then. Every change makes one, so a newer one means that this may be behind.
    last_change = models.BigIntegerField(default=0)
    #: When measuring last gave up, unless it has succeeded since.
    failed_at = models.DateTimeField(null=True)
    figures_json = JsonText(default=dict)

    @cached_property
    def figures(self) -> Figures:
        return Figures.model_validate(self.figures_json)


class Concern(models.Model):
    """One item of the monthly review. It lapses when another version of its case comes into force."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="concerns", db_index=False)
    #: A `core.set_health.review.Kind`, or `UNPROVEN`.
    kind = models.CharField(max_length=15)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    #: The version of another case that it nearly repeats.
    original = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    facts = JsonText(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "kind", "case"], name="concern_once")]


class ProofOutcome(models.Model):
    """How many holes a version's proof had when it was last worked out, to spare the next measurement that work."""

    version = models.OneToOneField(Version, models.CASCADE, related_name="+")
    #: A digest of all that the proof rested on.
    basis = models.CharField(max_length=64)
    holes = models.PositiveIntegerField()


class LastReview(models.Model):
    """The "last reviewed" stamp. It is no part of a version."""

    case = models.OneToOneField(Case, models.CASCADE, related_name="last_review")
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)


class Kept(models.Model):
    """Someone saw a concern about this version, and chose to keep it as it is."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=15)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "kind"], name="kept_once")]
