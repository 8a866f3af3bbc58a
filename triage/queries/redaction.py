from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from triage.models.projects import Project
from triage.models.redaction import RedactionSettings
from triage.models.sessions import Session


def redaction_settings(project: Project) -> RedactionSettings:
    return RedactionSettings.objects.filter(project=project).first() or RedactionSettings(project=project)


def older_than(project: Project, days: int | None) -> QuerySet[Session]:
    """By when they arrived, so that an import of old logs is not erased as it lands."""
    if days is None:
        return project.sessions.none()
    return project.sessions.filter(received_at__lt=timezone.now() - timedelta(days))
