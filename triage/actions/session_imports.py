"""Files of sessions: read at once, or kept encrypted until a worker has read them."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.jobs import Lease, enqueue, hold
from triage.actions.locks import lock
from triage.actions.sessions import Intake, store_sessions
from triage.core.errors import Conflict, InvalidInput, TooLarge
from triage.core.redaction import RedactedSession, Redactor
from triage.core.text import shorten
from triage.core.values import storable_text
from triage.formats.session_files.reader import Item, Rejected
from triage.formats.session_files.streams import MB, unpacked
from triage.models.people import Member, Role
from triage.models.sealing import seal
from triage.models.session_imports import ImportStatus, SessionImport, SessionImportPart
from triage.queries.session_imports import reader_for
from triage.queries.sessions import redactor_for

MAX_AT_ONCE = 32 * MB
MAX_UNPACKED_AT_ONCE = 256 * MB
MAX_UPLOAD = 1024 * MB
#: How many rejected lines are listed. All are counted.
MAX_LISTED = 1000
#: How long a file waits for someone to confirm it, and how long for a worker.
PREVIEW_LASTS, QUEUE_LASTS = timedelta(hours=1), timedelta(days=1)

_BATCH_ITEMS, _BATCH_MESSAGES = 200, 4000
_UNSTARTED = (ImportStatus.RECEIVING, ImportStatus.PREVIEW)
_UNENDED = (*_UNSTARTED, ImportStatus.QUEUED, ImportStatus.RUNNING)


@dataclass
class Batch:
    sessions: list[RedactedSession] = field(default_factory=list)
    rejected: list[Rejected] = field(default_factory=list)


def batches(items: Iterable[Item], redactor: Redactor) -> Iterator[Batch]:
    """Redacted, and few enough for a short transaction. A reason may quote its line, so it is redacted too."""
    batch, messages = Batch(), 0
    for item in items:
        if isinstance(item, Rejected):
            batch.rejected.append(Rejected(item.line, shorten(redactor.text(item.reason), 300)))
        else:
            batch.sessions.append(redactor.session(item))
            messages += len(item.transcript.messages)
        if len(batch.sessions) + len(batch.rejected) >= _BATCH_ITEMS or messages >= _BATCH_MESSAGES:
            yield batch
            batch, messages = Batch(), 0
    yield batch


def import_now(*, by: Member, data: bytes, mapping: dict[str, str] | None = None) -> SessionImport:
    """A file that is refused stores nothing. The answer holds the counts, and is not saved."""
    by.require(Role.AUTHOR)
    if len(data) > MAX_AT_ONCE:
        raise TooLarge(f"The file is larger than {MAX_AT_ONCE // MB} MB. Send it to /imports.")
    for _ in unpacked([data], MAX_UNPACKED_AT_ONCE):
        pass
    counts = SessionImport()
    for batch in batches(reader_for(by.project, mapping).read([data]), redactor_for(by.project)):
        store_batch(by=by, batch=batch, counts=counts)
    return counts


def store_batch(*, by: Member, batch: Batch, counts: SessionImport) -> None:
    intake = store_sessions(by=by, sessions=batch.sessions) if batch.sessions else Intake()
    counts.erased += intake.erased
    counts.created += intake.created
    counts.updated += intake.updated
    counts.duplicates += intake.duplicates
    partly_read = counts.partly_read
    for one in batch.sessions:
        partly_read.count(one.session)
    counts.partly_read_count, counts.kinds_not_read = partly_read.sessions, partly_read.kinds
    counts.rejected_count += len(batch.rejected)
    counts.rejected += [line._asdict() for line in batch.rejected[: MAX_LISTED - len(counts.rejected)]]


def receive_file(*, by: Member, name: str, chunks: Iterable[bytes]) -> SessionImport:
    """Each part is its own transaction, so that a large file holds up no one."""
    by.require(Role.AUTHOR)
    name = shorten(redactor_for(by.project).text(storable_text(name)), 200)
    upload = SessionImport.objects.create(project=by.project, created_by=by.user, name=name)
    try:
        _keep_parts(upload, chunks)
    except Exception:
        upload.delete()
        raise
    with transaction.atomic():
        upload.status = ImportStatus.PREVIEW
        upload.save()
        record(by, "import.received", upload.pk, size=upload.size)
    return upload


def _keep_parts(upload: SessionImport, chunks: Iterable[bytes]) -> None:
    for chunk in chunks:
        if (size := upload.size + len(chunk)) > MAX_UPLOAD:
            raise TooLarge(f"The file is larger than {MAX_UPLOAD // MB:,} MB. Compress it with gzip, or split it.")
        SessionImportPart.objects.create(upload=upload, sealed=seal(zlib.compress(chunk, 1)))
        upload.size = size
    if not upload.size:
        raise InvalidInput("The file is empty.")


@transaction.atomic
def start_import(*, by: Member, upload: SessionImport, mapping: dict[str, str] | None = None) -> None:
    by.require(Role.AUTHOR)
    if lock(upload).status != ImportStatus.PREVIEW:
        raise Conflict(f"This import is already {upload.status}.")
    upload.status, upload.mapping = ImportStatus.QUEUED, mapping
    upload.save()
    enqueue("import_sessions", upload.pk, lane=f"imports:{by.project.pk}")
    record(by, "import.started", upload.pk)


@transaction.atomic
def cancel_import(*, by: Member, upload: SessionImport) -> None:
    """Sessions that are already in stay."""
    by.require(Role.AUTHOR)
    if not end_import(upload, ImportStatus.CANCELLED):
        raise Conflict(f"This import is already {upload.status}.")
    record(by, "import.cancelled", upload.pk)


@transaction.atomic
def save_progress(lease: Lease, *, by: Member, upload: SessionImport, batch: Batch) -> bool:
    """The batch and its counts are kept together, so another worker can go on from here. False if cancelled."""
    hold(lease, progressed=True)
    bytes_read = upload.bytes_read
    if not lock(upload).is_active:
        return False
    store_batch(by=by, batch=batch, counts=upload)
    upload.status, upload.bytes_read = ImportStatus.RUNNING, bytes_read
    upload.save()
    return True


@transaction.atomic
def end_import(upload: SessionImport, status: ImportStatus, error: str = "") -> bool:
    if lock(upload).status not in _UNENDED:
        return False
    upload.status, upload.error = status, error
    upload.save()
    upload.parts.all().delete()
    return True


def expire_imports() -> None:
    now = timezone.now()
    unconfirmed = SessionImport.objects.filter(status__in=_UNSTARTED, created_at__lt=now - PREVIEW_LASTS)
    for upload in unconfirmed:
        end_import(upload, ImportStatus.CANCELLED, "Nobody confirmed it within an hour, so the file was deleted.")
    for upload in SessionImport.objects.filter(status=ImportStatus.QUEUED, created_at__lt=now - QUEUE_LASTS):
        end_import(upload, ImportStatus.FAILED, "No worker took it within a day, so the file was deleted.")
