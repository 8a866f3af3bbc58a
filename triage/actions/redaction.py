"""A project's redaction settings, and redacting by hand what was missed."""

from collections.abc import Sequence

from django.db import transaction

from triage.actions.audit import record
from triage.actions.derived_text import drop_from_intents, follow_changes, forget_rule_search
from triage.actions.erasure import leave_no_trace
from triage.actions.locks import lock
from triage.actions.search import index_sessions
from triage.actions.sessions import CONTENT, fill, rename_session
from triage.core.errors import InvalidInput
from triage.core.redaction import Rules
from triage.core.redaction.selection import Hiding, Selected, remember
from triage.core.session import FlagData
from triage.core.values import digest
from triage.models.people import Member, Role
from triage.models.redaction import RedactionSettings
from triage.models.sessions import Session
from triage.queries.copies import as_selected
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
    if not (places := redact_sessions(by=by, sessions=[session], text=text)):
        raise InvalidInput("This session does not hold that text. Select whole words, within one message or value.")
    return places


@transaction.atomic
def redact_sessions(*, by: Member, sessions: Sequence[Session], text: str) -> int:
    """The same for any number of sessions. What Golden worked out from them loses the text too."""
    by.require(Role.AUTHOR)
    project, text = lock(by.project), as_selected(text)
    stand_ins = redactor_for(project).stand_ins
    selected = remember(text, stand_ins)
    places = sum(_redact(by, session, Hiding(text, stand_ins), selected) for session in sessions)
    ids = [session.pk for session in sessions]
    drop_from_intents(project, text)
    follow_changes(ids)
    forget_rule_search(project, ids)
    leave_no_trace()
    return places


def _redact(by: Member, session: Session, hiding: Hiding, selected: Selected) -> int:
    lock(session)
    session.forget_transcript()
    redacted = hiding.session(session.to_core())
    if not (places := sum(one.times for one in hiding.replaced)):
        return 0
    if redacted.id != session.key:
        session.origin = session.origin or redactor_for(by.project).origin(session.key)
        rename_session(by.project, session, redacted.id)
    fill(session, redacted, [*session.replaced, *hiding.replaced])
    session.selections = [*session.selections, selected]
    session.save(update_fields=["key", "origin", "selections", *CONTENT])
    session.forget_transcript()
    _rewrite_notes(session, redacted.flags)
    index_sessions({session.pk: redacted})
    record(by, "session.redacted", session.key, places=places)
    return places


def _rewrite_notes(session: Session, flags: Sequence[FlagData]) -> None:
    for row, flag in zip(session.flags.all(), flags, strict=True):
        # A house rule's note is the rule's id, and no text of the session.
        if row.note != flag.note and not row.house_rule_id:
            content_hash = row.content_hash if row.rule else digest(flag.to_json())
            session.flags.filter(content_hash=content_hash).exclude(pk=row.pk).delete()
            session.flags.filter(pk=row.pk).update(note=flag.note, content_hash=content_hash)
