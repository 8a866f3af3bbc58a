"""Storing sessions, which must have been redacted first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from django.db import transaction

from triage.actions.audit import record
from triage.actions.derived_text import follow_changes, rename_in_audit
from triage.actions.flags import flag_arrivals
from triage.actions.house_rules import await_rules
from triage.actions.locks import lock
from triage.actions.search import index_sessions
from triage.core.batches import batched
from triage.core.redaction import RedactedSession, Redactor, Replaced
from triage.core.redaction.selection import Hiding, Selected, recall
from triage.core.session import SessionData
from triage.core.text import shorten
from triage.core.values import JsonObject, digest
from triage.formats.session_files.reader import Rejected
from triage.models.people import Member, Role
from triage.models.projects import Project
from triage.models.sessions import Session
from triage.queries.erasure import erased_among
from triage.queries.sessions import LONG_FIELDS, redactor_for

BATCH_SIZE = 500
#: What `fill` writes.
CONTENT = ("body", "metadata", "stand_ins", "summary", "call_count", "tools", "agent_version", "status", "started_at")


@dataclass
class Intake:
    created: int = 0
    updated: int = 0
    duplicates: int = 0
    rejected: list[Rejected] = field(default_factory=list)
    #: Left out, since an admin had erased them.
    erased: int = 0

    def to_json(self) -> JsonObject:
        return {
            "created": self.created,
            "updated": self.updated,
            "duplicates": self.duplicates,
            "rejected": [line._asdict() for line in self.rejected],
        } | ({"erased": self.erased} if self.erased else {})


class _Known:
    """The stored sessions that a batch may be about, and those that it adds."""

    def __init__(self, project: Project, batch: Sequence[RedactedSession]) -> None:
        rows, self._project = project.sessions.defer(*LONG_FIELDS), project
        self._by_origin = {row.origin: row for row in rows.filter(origin__in=[one.origin for one in batch])}
        unmatched = [one.session.id for one in batch if one.origin not in self._by_origin]
        self._by_key = {row.key: row for row in rows.filter(key__in=unmatched)}

    def find(self, arrival: RedactedSession) -> Session | None:
        """Two ids may have one stand-in, so a redacted id alone does not tell that it is the same session."""
        by_key = None if arrival.id_was_redacted else self._by_key.get(arrival.session.id)
        return self._by_origin.get(arrival.origin) or by_key

    def add(self, arrival: RedactedSession) -> Session:
        key = arrival.session.id
        if key in self._by_key:
            key = f"{key}-{arrival.origin[:12]}"
        row = Session(project=self._project, key=key, origin=arrival.origin)
        self._by_key[key] = self._by_origin[arrival.origin] = row
        return row

    def rename(self, row: Session, arrival: RedactedSession, key: str) -> None:
        """A session that has grown may show only now that its id holds a name."""
        if arrival.id_was_redacted and not row.key.startswith(key):
            rename_session(self._project, row, key, is_taken=key in self._by_key)
            self._by_key[row.key] = row


def rename_session(project: Project, row: Session, key: str, *, is_taken: bool = False) -> None:
    """Give it a redacted id, in the audit log too. The row is not saved."""
    if is_taken or project.sessions.filter(key=key).exists():
        key = f"{key}-{row.origin[:12]}"
    rename_in_audit(project, {row.key: key})
    row.key = key


@transaction.atomic
def store_sessions(*, by: Member, sessions: Iterable[RedactedSession], intake: Intake | None = None) -> Intake:
    """Under the project's lock, so that two uploads of one session cannot both add it."""
    by.require(Role.AUTHOR)
    intake, project = intake or Intake(), lock(by.project)
    created, updated = intake.created, intake.updated
    for batch in batched(sessions, BATCH_SIZE):
        _store(project, batch, intake)
    if (intake.created, intake.updated) != (created, updated):
        record(by, "sessions.received", "", created=intake.created - created, updated=intake.updated - updated)
    return intake


def _store(project: Project, batch: Sequence[RedactedSession], intake: Intake) -> None:
    known, redactor = _Known(project, batch), redactor_for(project)
    changed: dict[int, tuple[Session, SessionData]] = {}
    erased = erased_among(project, [arrival.origin for arrival in batch])
    for arrival in batch:
        if arrival.origin in erased:
            intake.erased += 1
            continue
        row, content_hash = known.find(arrival), digest(arrival.session.to_json())
        if row and row.content_hash == content_hash:
            intake.duplicates += 1
            continue
        intake.created, intake.updated = intake.created + (row is None), intake.updated + (row is not None)
        row = row or known.add(arrival)
        row.content_hash, session = content_hash, _take(row, arrival, redactor)
        known.rename(row, arrival, session.id)
        earlier = changed[id(row)][1].flags if id(row) in changed else ()
        changed[id(row)] = row, replace(session, flags=earlier + session.flags)
    _save(project, list(changed.values()))


def _take(row: Session, arrival: RedactedSession, redactor: Redactor) -> SessionData:
    """Fill the row. What a person redacted by hand does not come back with a new copy of the session."""
    session, replaced = arrival.session, list(arrival.replaced)
    if row.selections:
        for text in recall(session, (Selected(*one) for one in row.selections), redactor.stand_ins):
            hiding = Hiding(text, redactor.stand_ins)
            session = hiding.session(session)
            replaced += hiding.replaced
    fill(row, session, replaced)
    return session


def fill(row: Session, session: SessionData, replaced: Sequence[Replaced]) -> None:
    calls = session.transcript.calls
    row.body, row.metadata, row.stand_ins = session.transcript.to_json(), session.metadata, replaced
    row.summary, row.call_count = shorten(session.transcript.first_request[:2000], 200), len(calls)
    row.tools = sorted({call.tool for call in calls})
    row.agent_version, row.status, row.started_at = session.agent_version, session.status, session.started_at


def _save(project: Project, changed: Sequence[tuple[Session, SessionData]]) -> None:
    await_rules(project, [row for row, _ in changed])
    updated = [row for row, _ in changed if row.pk]
    for row in updated:
        row.save(update_fields=["key", "content_hash", "revision", *CONTENT])
    follow_changes([row.pk for row in updated])
    Session.objects.bulk_create(row for row, _ in changed if not row.pk)
    flag_arrivals(project, changed)
    index_sessions({row.pk: session for row, session in changed})
