from django.db import models

from triage.models.projects import Project
from triage.models.sessions import Session


class Survey(models.Model):
    """A project's latest clustering of its traffic by intent."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="survey")
    #: How many sessions to offer for reading.
    picks = models.PositiveIntegerField()
    is_running = models.BooleanField(default=True)
    session_count = models.PositiveIntegerField(default=0)
    #: Why spelling stood in for the embedding model, if it did.
    fallback = models.TextField(blank=True)
    trouble = models.TextField(blank=True)
    finished_at = models.DateTimeField(null=True)


class Intent(models.Model):
    survey = models.ForeignKey(Survey, models.CASCADE, related_name="intents")
    #: Words that several of its sessions share, or else those of its centre. See `actions.derived_text`.
    name = models.TextField()
    #: Null only inside the transaction that erases it, which then picks the next most typical.
    centre = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="+")
    size = models.PositiveIntegerField()
    #: Of all traffic, from 0 to 1.
    share = models.FloatField()


class Placement(models.Model):
    """A surveyed session and its intent."""

    intent = models.ForeignKey(Intent, models.CASCADE, related_name="placements")
    session = models.OneToOneField(Session, models.CASCADE, related_name="placement")
    #: "centre", "outlier" or "sample" if it is offered for reading.
    offered_as = models.CharField(max_length=10, blank=True)
