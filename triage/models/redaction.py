from django.db import models

from triage.models.fields import JsonText
from triage.models.projects import Project


class RedactionSettings(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    patterns = JsonText(default=list)
    exceptions = JsonText(default=list)
    #: Null keeps sessions for ever.
    retention_days = models.PositiveIntegerField(null=True)
