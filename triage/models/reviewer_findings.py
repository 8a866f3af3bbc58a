from django.db import models
from django.db.models import F, Q

from triage.models.people import User
from triage.models.projects import Project
from triage.models.runs import Trial


class Finding(models.Model):
    """A reviewer's answer to one criterion in one trial. It stands beside the judge's, and changes no gate."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="findings")
    criterion = models.TextField()
    finding = models.CharField(max_length=15)
    reason = models.TextField(blank=True)
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    #: The same person has answered again since.
    superseded = models.BooleanField(default=False)
    #: Copied from the case and the trial, for counting. The judge's two are blank if it gave no usable verdict.
    expected = models.CharField(max_length=15)
    judge_finding = models.CharField(max_length=15, blank=True)
    judge = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["project", "-id"])]
        constraints = [
            models.UniqueConstraint(
                fields=["trial", "criterion", "by"], condition=Q(superseded=False), name="finding_once_a_person"
            ),
            models.CheckConstraint(condition=Q(finding=F("judge_finding")) | ~Q(reason=""), name="finding_has_reason"),
        ]
