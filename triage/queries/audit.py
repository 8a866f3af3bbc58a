from datetime import UTC, date, datetime, time

from django.db.models import QuerySet

from triage.models.audit import AuditEntry
from triage.models.people import Member
from triage.models.projects import Project
from triage.queries.blind_review import without_verdicts


def audit_log(
    project: Project,
    *,
    actor: str = "",
    action: str = "",
    subject: str = "",
    since: date | None = None,
    until: date | None = None,
    seen_by: Member | None = None,
) -> QuerySet[AuditEntry]:
    """Newest first. Each word of `action` must be in an entry's. A screen says whom it is `seen_by`."""
    filters = {
        "actor__username": actor,
        "subject": subject,
        "at__gte": since and datetime.combine(since, time.min, UTC),
        "at__lte": until and datetime.combine(until, time.max, UTC),
    }
    entries = project.audit.filter(**{name: value for name, value in filters.items() if value})
    for word in action.lower().split()[:5]:
        entries = entries.filter(action__contains=word)
    if seen_by:
        entries = without_verdicts(entries, seen_by)
    return entries.select_related("actor").order_by("-id")
