from django.db import models

from triage.models.fields import JsonText
from triage.models.projects import Project


class SpanIntake(models.Model):
    """Which live spans a project takes, and how many traces it has kept out."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    #: Empty takes every environment.
    environments = JsonText(default=list)
    from_trials = models.PositiveBigIntegerField(default=0)
    from_other_environments = models.PositiveBigIntegerField(default=0)


class KeptOutTrace(models.Model):
    """Remembered for a while, since a trace comes in several requests and only one of them may show what it is."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    #: A keyed hash, as in `SpanBundle`.
    trace = models.CharField(max_length=32)
    #: If not, some of its spans came from another environment.
    is_trial = models.BooleanField()
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "trace"], name="kept_out_trace_once")]
