from django.db import models

from triage.core.session import PartlyRead
from triage.models.fields import JsonText
from triage.models.people import User
from triage.models.projects import Project


class ImportStatus(models.TextChoices):
    RECEIVING = "receiving"
    PREVIEW = "preview", "Waiting to be confirmed"
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    CANCELLED = "cancelled"


class SessionImport(models.Model):
    """A file of sessions that a worker reads. Its name and the reasons for its rejected lines are redacted."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="session_imports")
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    name = models.TextField(blank=True)
    status = models.CharField(max_length=10, choices=ImportStatus, default=ImportStatus.RECEIVING, db_index=True)
    mapping = JsonText(null=True)
    size = models.BigIntegerField(default=0)
    bytes_read = models.BigIntegerField(default=0)
    created = models.BigIntegerField(default=0)
    updated = models.BigIntegerField(default=0)
    duplicates = models.BigIntegerField(default=0)
    #: Sessions that were left out, since an admin had erased them.
    erased = models.BigIntegerField(default=0)
    rejected_count = models.BigIntegerField(default=0)
    #: The first of them, each a line and a reason.
    rejected = JsonText(default=list)
    #: How many sessions had parts that were not read, and how many had each kind of part.
    partly_read_count = models.BigIntegerField(default=0)
    kinds_not_read = JsonText(default=dict)
    error = models.TextField(blank=True)

    def get_absolute_url(self) -> str:
        return self.project.url("session_import", self.pk)

    @property
    def is_active(self) -> bool:
        return self.status in (ImportStatus.QUEUED, ImportStatus.RUNNING)

    @property
    def session_count(self) -> int:
        return self.created + self.updated + self.duplicates + self.erased

    @property
    def partly_read(self) -> PartlyRead:
        return PartlyRead(self.partly_read_count, dict(self.kinds_not_read))

    @property
    def progress(self) -> float:
        return 1.0 if self.status == ImportStatus.FINISHED else min(self.bytes_read / (self.size or 1), 0.99)


class SessionImportPart(models.Model):
    """A megabyte of the file, compressed and encrypted. It is deleted when its import ends."""

    upload = models.ForeignKey(SessionImport, models.CASCADE, related_name="parts")
    sealed = models.BinaryField()


class FieldMapping(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="field_mappings", db_index=False)
    name = models.CharField(max_length=100)
    #: For each part of a session, the field that holds it.
    paths = JsonText()
    saved_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="field_mapping_name_once")]
