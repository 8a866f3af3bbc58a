import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from django.db.models import QuerySet

from triage.core.errors import Conflict, Refusal
from triage.core.session import PartlyRead, SessionData
from triage.core.values import JsonObject
from triage.formats.files.decoding import Record
from triage.formats.session_files.reader import Rejected, SessionReader
from triage.formats.session_files.streams import MB, stream_records
from triage.models.projects import Project
from triage.models.sealing import unseal
from triage.models.session_imports import FieldMapping, ImportStatus, SessionImport
from triage.queries.lookup import one
from triage.queries.sessions import redactor_for

SHOWN = 3
_PREVIEW_RECORDS = 500
_PREVIEW_BYTES = 8 * MB
_LONG_IMPORT = 500


@dataclass
class ImportPreview:
    """What the start of a file holds."""

    #: The first few, redacted.
    sessions: list[SessionData] = field(default_factory=list)
    session_count: int = 0
    rejected: list[Rejected] = field(default_factory=list)
    partly_read: PartlyRead = field(default_factory=PartlyRead)
    is_whole_file: bool = False
    formats: list[str] = field(default_factory=list)
    #: A record that is in no format, not redacted, and the mapping that it was read with.
    record: JsonObject | None = None
    mapping: dict[str, str] | None = None
    error: str = ""


def get_import(project: Project, pk: int) -> SessionImport:
    return one(project.session_imports.all(), "such import", pk=pk)


def recent_imports(project: Project) -> QuerySet[SessionImport]:
    imports = project.session_imports.exclude(status=ImportStatus.RECEIVING).defer("rejected")
    return imports.select_related("created_by").order_by("-id")[:10]


def saved_mappings(project: Project) -> QuerySet[FieldMapping]:
    return project.field_mappings.order_by("-saved_at", "-id")


def mapping_named(project: Project, name: str) -> FieldMapping:
    return one(project.field_mappings.all(), f'field mapping "{name}"', name=name)


def reader_for(project: Project, mapping: dict[str, str] | None) -> SessionReader:
    return SessionReader(mapping, [saved.paths for saved in saved_mappings(project)])


def file_of(upload: SessionImport) -> Iterator[bytes]:
    """The file, a part at a time. It counts what it has given in `upload.bytes_read`."""
    upload.bytes_read = last = 0
    while upload.bytes_read < upload.size:
        if (part := upload.parts.filter(pk__gt=last).order_by("pk").first()) is None:
            raise Conflict("The file is no longer here. Upload it again.")
        chunk, last = zlib.decompress(unseal(bytes(part.sealed))), part.pk
        upload.bytes_read += len(chunk)
        yield chunk


def preview_of(upload: SessionImport, mapping: dict[str, str] | None) -> ImportPreview:
    preview, reader, redactor = ImportPreview(), reader_for(upload.project, mapping), redactor_for(upload.project)
    try:
        for item in reader.read_records(_first_records(upload, preview)):
            if isinstance(item, Rejected):
                preview.rejected.append(Rejected(item.line, redactor.text(item.reason)))
                continue
            preview.session_count += 1
            if len(preview.sessions) < SHOWN:
                preview.sessions.append(redactor.session(item).session)
            if item.not_read:
                # A note may quote a key or a type from the file.
                notes = redactor.value(item.not_read)
                preview.partly_read.count(replace(item, metadata={"not_read": notes}))
    except Refusal as refusal:
        preview.error = str(refusal)
    preview.formats = list(reader.formats)
    preview.record, preview.mapping = reader.unformatted or (None, None)
    return preview


def _first_records(upload: SessionImport, preview: ImportPreview) -> Iterator[Record]:
    records = stream_records(file_of(upload))
    for record in islice(records, _PREVIEW_RECORDS):
        yield record
        if upload.bytes_read > _PREVIEW_BYTES:
            break
    preview.is_whole_file = next(records, None) is None


def is_in_a_long_import(project: Project) -> bool:
    return project.session_imports.filter(status=ImportStatus.RUNNING, created__gte=_LONG_IMPORT).exists()
