from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.locks import lock
from triage.core import session as core
from triage.core.errors import InvalidInput
from triage.core.values import digest
from triage.models.people import Member, Role, User
from triage.models.sessions import Flag, Session, Triage
from triage.queries.sessions import redactor_for


@transaction.atomic
def flag_session(*, by: Member, session: Session, reason: str, note: str = "") -> None:
    by.require(Role.AUTHOR)
    if reason not in core.FLAG_REASONS:
        raise InvalidInput(f'"{reason}" is not a reason for a flag. Use one of: {", ".join(core.FLAG_REASONS)}.')
    if attach_flags(lock(session), [core.Flag(reason, redactor_for(by.project).text(note))], by.user):
        record(by, "session.flagged", session.key, reason=reason)


def attach_flags(session: Session, flags: Iterable[core.Flag], user: User | None = None) -> bool:
    """Add the flags that are new, already redacted. A new flag puts the session in the queue, once."""
    added = [
        Flag.objects.get_or_create(
            session=session,
            content_hash=digest(flag.to_json()),
            defaults={"reason": flag.reason, "note": flag.note, "flagged_by": user},
        )[1]
        for flag in flags
    ]
    if any(added):
        session.flagged_at = timezone.now()
        session.triage = session.triage if session.triage == Triage.PROMOTED else Triage.OPEN
        session.save(update_fields=["flagged_at", "triage"])
    return any(added)
