from django.db import models

from triage.models.fields import JsonText
from triage.models.people import User
from triage.models.projects import Project


class FlagSettings(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    #: A `core.traffic.flag_rules.FlagRules`.
    rules = JsonText(default=dict)
    #: How many questions a day the judge may be asked about production sessions, for house rules with criteria.
    judge_cap = models.PositiveIntegerField(default=0)


class EarlyFlag(models.Model):
    """A flag that waits for its session."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    #: As `Session.origin`: the id itself may hold personal data.
    origin = models.CharField(max_length=32)
    reason = models.CharField(max_length=20)
    #: Encrypted, since a name in it can be told only once the session has come.
    sealed_note = models.TextField()
    flagged_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["project", "origin"])]
