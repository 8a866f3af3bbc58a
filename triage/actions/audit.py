from collections.abc import Iterable

from triage.core.values import Json
from triage.models.audit import AuditEntry
from triage.models.people import Member
from triage.models.projects import Project


def record(by: Member | Project, action: str, subject: str | int, **facts: Json) -> None:
    """Call it inside the change's transaction. `by` is the project when no person did it.

    Facts are ids, names and figures: never the text of a session or a case, nor a secret.
    """
    project, actor = (by.project, by.user) if isinstance(by, Member) else (by, None)
    AuditEntry.objects.create(project=project, actor=actor, action=action, subject=str(subject)[:250], facts=facts)


def record_each(by: Member, action: str, subjects: Iterable[str]) -> None:
    """As `record`, for many subjects in one statement."""
    entries = (AuditEntry(project=by.project, actor=by.user, action=action, subject=one[:250]) for one in subjects)
    AuditEntry.objects.bulk_create(entries)
