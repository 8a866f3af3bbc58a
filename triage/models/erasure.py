from django.db import models

from triage.models.projects import Project


class ErasedSession(models.Model):
    """Keeps an erased session from being stored again. It holds no readable id."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    #: As `Session.origin`: a keyed fingerprint of the session's id, or of the id of one of its traces.
    origin = models.CharField(max_length=32)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "origin"], name="erased_session_once")]
