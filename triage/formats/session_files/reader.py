"""A file of sessions in any format. The format is told from each record's content."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple, TypeAlias

from triage.core.errors import InvalidInput
from triage.core.session import SessionData
from triage.core.values import Json, JsonObject
from triage.formats.chat.dialects import dialect_of, is_bookkeeping, unknown_item
from triage.formats.chat.payloads import is_message
from triage.formats.files.decoding import Record
from triage.formats.files.encrypted_temp import Spool
from triage.formats.files.fields import first_of, object_of, objects
from triage.formats.session_files import mappings
from triage.formats.session_files.requests import Threads, conversation_id, joined_requests
from triage.formats.session_files.streams import stream_records
from triage.formats.session_files.whole_records import holds_a_conversation, read_session
from triage.formats.tracing import otlp
from triage.formats.tracing.assembly import assemble_session
from triage.formats.tracing.braintrust import braintrust_span, is_braintrust
from triage.formats.tracing.langfuse import is_langfuse, langfuse_spans
from triage.formats.tracing.langsmith import is_langsmith, langsmith_spans
from triage.formats.tracing.spans import Span, is_span, listed_spans, read_span


class Rejected(NamedTuple):
    line: int
    reason: str


Item: TypeAlias = SessionData | Rejected

#: A file that opens with this many unreadable records is not a file of sessions.
HOPELESS = 1000
#: Where several files are read as one, each has this many line numbers to itself.
LINES_A_FILE = 10**12

_ENVELOPES = (
    "data",
    "traces",
    "runs",
    "sessions",
    "items",
    "results",
    "records",
    "rows",
    "conversations",
    "post",
    "patch",
    "samples",
    "events",
    "logs",
)
_UNKNOWN = (
    'no conversation was found in it: it has no "messages", is no span or trace, and no field mapping fits it. '
    "Map its fields on the upload page, or with --map"
)
_NO_AGENT = "its spans hold no model call, tool call or message. Export traces that have GenAI or OpenInference spans"


def read_sessions(data: bytes) -> Iterator[Item]:
    return SessionReader().read([data])


class SessionReader:
    """Reads one file. Spans and rows that belong together may be anywhere in it, so their sessions come last."""

    def __init__(self, mapping: dict[str, str] | None = None, saved: Sequence[dict[str, str]] = ()) -> None:
        """`mapping` is used for every record. One of `saved` is used where it fits and no format does."""
        self._mapping, self._saved = mapping, saved
        #: The names of the formats met so far.
        self.formats: dict[str, None] = {}
        #: The first record that was in no format, and the mapping that it got.
        self.unformatted: tuple[JsonObject, dict[str, str] | None] | None = None
        self._threads = Threads()
        #: In each file, the conversation that a framework's line last named. Not all of its lines name one.
        self._last_named: dict[int, str] = {}

    def read(self, chunks: Iterable[bytes]) -> Iterator[Item]:
        return self.read_records(stream_records(chunks))

    def read_records(self, records: Iterable[Record]) -> Iterator[Item]:
        with closing(Spool()) as self._spool:
            count = 0
            for count, record in enumerate(records, 1):
                yield from self._guarded(record)
                if count == HOPELESS and not self.formats:
                    yield Rejected(record.line, f"none of the first {HOPELESS:,} could be read, so the rest was not")
                    return
            if not count:
                raise InvalidInput("The file holds no sessions.")
            yield from self._gathered()

    def _guarded(self, record: Record) -> Iterator[Item]:
        try:
            yield from [Rejected(record.line, record.error)] if record.error else self._value(record.line, record.value)
        except InvalidInput as error:
            yield Rejected(record.line, str(error))

    def _value(self, line: int, value: Json) -> Iterator[Item]:
        if isinstance(value, list) and value and all(isinstance(item, dict) and is_message(item) for item in value):
            value = {"messages": value}
        if isinstance(value, list) and value:
            yield from self._each(line, value)
        elif not isinstance(value, dict):
            raise InvalidInput("it should be a JSON object")
        elif self._mapping and (mappings.fits(value, self._mapping) or not _enclosed(value)):
            yield from self._row(line, value, self._mapping)
        elif (spans := self._spans(value)) is not None:
            yield from self._keep(line, spans)
        elif mappings.is_loose_item(value):
            self._item(line, value)
        elif holds_a_conversation(value):
            yield from self._conversation(line, value)
        elif mapping := mappings.mapping_for(value, self._saved):
            yield from self._row(line, value, mapping)
        elif inner := _enclosed(value):
            yield from self._each(line, inner)
        elif "type" in value and conversation_id(value) == (self._last_named.get(line // LINES_A_FILE) or None):
            # A framework's log has a kind of line that its dialect does not know.
            self._keep_row(line, mappings.loose_row(unknown_item("a line", value["type"]), conversation_id(value)))
        else:
            yield from self._row(line, value, None)

    def _conversation(self, line: int, record: JsonObject) -> Iterator[SessionData]:
        session = read_session(record)
        self.formats["conversations"] = None
        if placed := self._threads.place(record, session):
            self._keep_request(line, *placed)
        else:
            yield session

    def _keep_request(self, line: int, key: str, piece: JsonObject) -> None:
        self._spool.add(f"requests {key}", (line, piece))

    def _item(self, line: int, item: JsonObject) -> None:
        dialect, file = dialect_of(item), line // LINES_A_FILE
        self.formats[dialect.name if dialect else "messages"] = None
        if is_bookkeeping(item):
            return
        named = conversation_id(item)
        if dialect:
            named = named or conversation_id(object_of(item.get("data"))) or self._last_named.get(file, "")
            self._last_named[file] = named
        self._keep_row(line, mappings.loose_row(item, named))

    def _keep_row(self, line: int, row: JsonObject) -> None:
        """Messages that name no conversation are one for each file."""
        key = f"rows {row['id']}" if row["id"] else f"file {line // LINES_A_FILE}"
        self._spool.add(key, (line, row))

    def _each(self, line: int, values: list[Json]) -> Iterator[Item]:
        for number, value in enumerate(values, 1):
            for item in self._guarded(Record(line, value)):
                yield Rejected(line, f"item {number}: {item.reason}") if isinstance(item, Rejected) else item

    def _spans(self, data: JsonObject) -> Iterable[Span | InvalidInput] | None:
        spans: Iterable[Span | InvalidInput]
        if isinstance(data.get("messages"), list):
            return None
        if isinstance(first_of(data, *otlp.RESOURCE_KEYS), list):
            name, spans = "OpenTelemetry spans", otlp.json_spans(data)
        elif isinstance(first_of(data, *otlp.LOG_KEYS), list):
            name, spans = "OpenTelemetry log events", otlp.json_logs(data)
        elif is_braintrust(data):
            name, spans = "Braintrust spans", [braintrust_span(data)]
        elif objects(data.get("spans")):
            name, spans = "OpenTelemetry spans", listed_spans(data)
        elif is_langsmith(data):
            name, spans = "LangSmith runs", langsmith_spans(data)
        elif is_langfuse(data):
            name, spans = "Langfuse traces", langfuse_spans(data)
        elif is_span(data):
            name, spans = "OpenTelemetry spans", [read_span(data)]
        else:
            return None
        self.formats[name] = None
        return spans

    def _keep(self, line: int, spans: Iterable[Span | InvalidInput]) -> Iterator[Rejected]:
        for span in spans:
            if isinstance(span, InvalidInput):
                yield Rejected(line, str(span))
            else:
                self._spool.add(f"trace {span.trace_id}", (line, span.to_json()), span.conversation)

    def _row(self, line: int, record: JsonObject, mapping: dict[str, str] | None) -> Iterator[SessionData]:
        self.unformatted = self.unformatted or (record, mapping)
        if mapping is None:
            raise InvalidInput('"messages" should be a list' if "messages" in record else _UNKNOWN)
        row = mappings.read_row(record, mapping)
        self.formats["rows"] = None
        if mappings.is_one_request(record, mapping):
            self._keep_request(line, *self._threads.place_row(mappings.joined([row])))
        elif row["id"] or row["is_message"]:
            self._keep_row(line, row)
        else:
            yield mappings.joined([row])

    def _gathered(self) -> Iterator[Item]:
        """Traces of no agent, such as health checks, are passed over unless there is nothing else."""
        idle_at, found = 0, False
        for group in self._spool.groups():
            line, pieces = group[0][0], [piece for _, piece in group]
            try:
                session = _session_of(pieces)
            except InvalidInput as error:
                yield Rejected(line, str(error))
                continue
            idle_at, found = idle_at or line, found or session is not None
            yield from [session] if session else []
        if idle_at and not found:
            yield Rejected(idle_at, _NO_AGENT)


def _session_of(pieces: list[Json]) -> SessionData | None:
    if isinstance(pieces[0], dict):
        return joined_requests(pieces) if "session" in pieces[0] else mappings.joined(pieces)
    found = assemble_session(Span(*piece) for piece in pieces)
    return found.session if found else None


def _enclosed(data: JsonObject) -> list[Json]:
    """What an API's answer or an export wraps: a list under a usual name, or one trace."""
    if lists := [item for key in _ENVELOPES if objects(data.get(key)) for item in data[key]]:
        return lists
    inner = first_of(data, "trace", "data", "result")
    return [inner] if isinstance(inner, dict) and not inner.keys().isdisjoint(("spans", *otlp.RESOURCE_KEYS)) else []
