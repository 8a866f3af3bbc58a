"""A project's redaction settings, and redacting by hand what was missed."""

from collections.abc import Sequence

from django.db import transaction

from triage.actions.audit import record
from triage.actions.erasure import leave_no_trace
from triage.actions.locks import lock
from triage.actions.sessions import CONTENT, fill
from triage.actions.step_suggestions import forget_suggestion
from triage.core.errors import InvalidInput
from triage.core.redaction import Rules
from triage.core.redaction.selection import Hiding, remember
from triage.core.session import FlagData
from triage.core.traffic.search_words import session_words
from triage.core.values import digest
from triage.models.people import Member, Role
from triage.models.redaction import RedactionSettings
from triage.models.search import index_words
from triage.models.sessions import Session
from triage.queries.sessions import redactor_for

MAX_RETENTION_DAYS = 36_500


@transaction.atomic
def save_redaction(*, by: Member, patterns: Sequence[str], exceptions: Sequence[str]) -> None:
    """They hold for sessions that arrive from now on."""
    by.require(Role.ADMIN)
    Rules(patterns, exceptions)
    values = {"patterns": list(patterns), "exceptions": list(exceptions)}
    RedactionSettings.objects.update_or_create(project=lock(by.project), defaults=values)
    record(by, "redaction.changed", by.project.slug, patterns=len(patterns), exceptions=len(exceptions))


@transaction.atomic
def set_retention(*, by: Member, days: int | None) -> None:
    by.require(Role.ADMIN)
    if days is not None and not 1 <= days <= MAX_RETENTION_DAYS:
        raise InvalidInput(f"Keep sessions for 1 to {MAX_RETENTION_DAYS:,} days, or give no period to keep them all.")
    RedactionSettings.objects.update_or_create(project=lock(by.project), defaults={"retention_days": days})
    record(by, "retention.changed", by.project.slug, days=days)


@transaction.atomic
def redact_selection(*, by: Member, session: Session, text: str) -> int:
    """Replace a text throughout one session, and give the number of places."""
    by.require(Role.AUTHOR)
    stand_ins, text = redactor_for(lock(by.project)).stand_ins, text.strip().replace("\r\n", "\n")
    selected, hiding = remember(text, stand_ins), Hiding(text, stand_ins)
    lock(session)
    session.forget_transcript()
    redacted = hiding.session(session.to_core())
    if not (places := sum(one.times for one in hiding.replaced)):
        raise InvalidInput("This session does not hold that text. Select whole words, within one message or value.")
    fill(session, redacted, [*session.replaced, *hiding.replaced])
    session.selections = [*session.selections, selected]
    session.save(update_fields=["selections", *CONTENT])
    session.forget_transcript()
    _rewrite_notes(session, redacted.flags)
    forget_suggestion(session)
    index_words({session.pk: session_words(redacted)})
    leave_no_trace()
    record(by, "session.redacted", session.key, places=places)
    return places


def _rewrite_notes(session: Session, flags: Sequence[FlagData]) -> None:
    for row, flag in zip(session.flags.all(), flags, strict=True):
        if row.note != flag.note:
            content_hash = row.content_hash if row.rule else digest(flag.to_json())
            session.flags.filter(content_hash=content_hash).exclude(pk=row.pk).delete()
            session.flags.filter(pk=row.pk).update(note=flag.note, content_hash=content_hash)
