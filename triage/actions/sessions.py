"""Storing sessions, which must have been redacted first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from django.db import transaction

from triage.actions.audit import record
from triage.actions.flags import attach_flags
from triage.actions.locks import lock
from triage.core import session as core
from triage.core.errors import InvalidInput, TooLarge
from triage.core.redaction import RedactedSession
from triage.core.text import shorten
from triage.core.values import JsonObject, digest
from triage.formats.sessions import Rejected, read_sessions
from triage.models.people import Member, Role
from triage.models.sessions import Session
from triage.queries.sessions import redactor_for

MAX_UPLOAD_BYTES = 32 * 1024 * 1024
BATCH_SIZE = 200


@dataclass
class Intake:
    created: int = 0
    updated: int = 0
    duplicates: int = 0
    rejected: list[Rejected] = field(default_factory=list)

    def to_json(self) -> JsonObject:
        return vars(self) | {"rejected": [line._asdict() for line in self.rejected]}


def upload_sessions(*, by: Member, data: bytes) -> Intake:
    """Read, redact and store a file. Batches keep each transaction short, and one bad line costs that line."""
    by.require(Role.AUTHOR)
    if len(data) > MAX_UPLOAD_BYTES:
        raise TooLarge(f"The file is larger than {MAX_UPLOAD_BYTES // 2**20} MB. Send it in parts.")
    if not data.strip():
        raise InvalidInput("The file is empty.")
    intake, redactor, batch = Intake(), redactor_for(by.project), []
    for item in read_sessions(data):
        if isinstance(item, Rejected):
            intake.rejected.append(item)
            continue
        batch.append(redactor.session(item))
        if len(batch) == BATCH_SIZE:
            store_sessions(by=by, sessions=batch, intake=intake)
            batch = []
    return store_sessions(by=by, sessions=batch, intake=intake)


@transaction.atomic
def store_sessions(*, by: Member, sessions: Iterable[RedactedSession], intake: Intake | None = None) -> Intake:
    by.require(Role.AUTHOR)
    intake, incoming = intake or Intake(), [redacted.session for redacted in sessions]
    known = _known(by, incoming)
    created, updated = intake.created, intake.updated
    for session in incoming:
        row, content_hash = known.get(session.id), digest(session.to_json())
        if row and row.content_hash == content_hash:
            intake.duplicates += 1
            continue
        intake.created, intake.updated = intake.created + (row is None), intake.updated + (row is not None)
        known[session.id] = _save(row or Session(project=by.project, key=session.id), session, content_hash)
    if (intake.created, intake.updated) != (created, updated):
        record(by, "sessions.received", "", created=intake.created - created, updated=intake.updated - updated)
    return intake


def _known(by: Member, sessions: Sequence[core.Session]) -> dict[str, Session]:
    """Under the project's lock, so that two uploads of one session cannot both add it."""
    rows = lock(by.project).sessions.filter(key__in=[session.id for session in sessions]).defer("body", "metadata")
    return {row.key: row for row in rows}


def _save(row: Session, session: core.Session, content_hash: str) -> Session:
    row.body, row.metadata, row.content_hash = session.transcript.to_json(), session.metadata, content_hash
    row.summary, row.call_count = (shorten(session.transcript.first_request, 200), len(session.transcript.calls))
    row.agent_version, row.status, row.started_at = session.agent_version, session.status, session.started_at
    row.save()
    attach_flags(row, session.flags)
    return row
