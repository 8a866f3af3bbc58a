from django.db import models

from triage.models.fields import JsonText
from triage.models.people import User
from triage.models.projects import Project


class OperationKind(models.TextChoices):
    IMPORT = "import", "Importing cases"
    BULK = "bulk", "Changing many cases"
    RELEASE = "release", "Making a release"
    RUN = "run", "Starting a run"


class OperationStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"


UNDER_WAY = (OperationStatus.QUEUED, OperationStatus.RUNNING)


class Operation(models.Model):
    """Something asked for on a screen that is too large for a request, so a worker does it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="operations")
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=10, choices=OperationKind)
    status = models.CharField(max_length=10, choices=OperationStatus, default=OperationStatus.QUEUED)
    #: What it is doing now, and how far it is with that. `total` is 0 for a stage that cannot be counted.
    stage = models.CharField(max_length=100, blank=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    #: What it has written so far, saved with each write, for a later attempt to carry on from.
    checkpoint = JsonText(default=dict)
    #: How it ended, where to go next, and what it refused or noticed.
    message = models.TextField(blank=True)
    url = models.TextField(blank=True)
    notes = JsonText(default=list)
    created_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)

    def get_absolute_url(self) -> str:
        return self.project.url("operation", self.pk)

    @property
    def is_active(self) -> bool:
        return self.status in UNDER_WAY


class OperationInput(models.Model):
    """What was asked, compressed and encrypted. It may be large, so it is not in the row that progress rewrites."""

    operation = models.OneToOneField(Operation, models.CASCADE, related_name="input")
    sealed = models.BinaryField()
