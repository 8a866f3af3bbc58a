from django.db.models import QuerySet

from triage.models.audit import AuditEntry
from triage.models.projects import Project


def audit_log(project: Project) -> QuerySet[AuditEntry]:
    return project.audit.select_related("actor").order_by("-id")
