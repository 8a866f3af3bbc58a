from django.db import models

from triage.models.fields import JsonText
from triage.models.people import User
from triage.models.projects import Project

MAX_SUBJECT = 250


class AuditEntry(models.Model):
    """Who changed what. It holds ids and figures, never the text of a session or a case."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="audit", db_index=False)
    #: Null for a worker, or for someone at the server's command line.
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=50)
    subject = models.CharField(max_length=MAX_SUBJECT)
    facts = JsonText(default=dict)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["project", "-id"])]

    @property
    def words(self) -> str:
        """`case.submitted` as "case submitted"."""
        return self.action.replace(".", " ").replace("_", " ")
