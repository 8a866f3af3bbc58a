from datetime import UTC, date, datetime, time

from django.db.models import QuerySet

from triage.models.audit import AuditEntry
from triage.models.projects import Project


def audit_log(
    project: Project,
    *,
    actor: str = "",
    action: str = "",
    subject: str = "",
    since: date | None = None,
    until: date | None = None,
) -> QuerySet[AuditEntry]:
    """Newest first. Each word of `action` must be in an entry's."""
    filters = {
        "actor__username": actor,
        "subject": subject,
        "at__gte": since and datetime.combine(since, time.min, UTC),
        "at__lte": until and datetime.combine(until, time.max, UTC),
    }
    entries = project.audit.filter(**{name: value for name, value in filters.items() if value})
    for word in action.lower().split()[:5]:
        entries = entries.filter(action__contains=word)
    return entries.select_related("actor").order_by("-id")
