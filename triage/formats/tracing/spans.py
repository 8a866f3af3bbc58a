"""A span, in the one form that every tracing format is read into; and Jaeger, Zipkin and flat dumps of spans."""

import base64
import binascii
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter

from triage.core.errors import InvalidInput
from triage.core.values import Json, JsonObject, as_number, as_text
from triage.formats.files.decoding import parsed
from triage.formats.files.fields import first_of, object_of, objects, present
from triage.formats.files.times import nanos_of

#: The id of the span that stands for a whole trace, where the source keeps the trace as a record of its own.
WHOLE_TRACE = "trace"
#: How the trace id begins of a span that belongs to a conversation but none of its traces, as a session's score does.
NO_TRACE = "conversation "
#: The parent of a span that is known only from the log events made in it.
UNKNOWN_PARENT = "unknown"
#: The attribute in which such an event has its time.
LOGGED_AT = "log.time"

_CONVERSATION_KEYS = (
    "gen_ai.conversation.id",
    "session.id",
    "langfuse.session.id",
    "gen_ai.session.id",
    "gcp.vertex.agent.session_id",
    "traceloop.association.properties.session_id",
    "traceloop.association.properties.thread_id",
    "ai.telemetry.metadata.sessionId",
    "ai.settings.context.sessionId",
    "ai.settings.runtimeContext.sessionId",
    "ai.telemetry.metadata.conversationId",
    "ai.settings.context.conversationId",
    "ai.telemetry.metadata.threadId",
    "ai.settings.context.threadId",
    "ai.telemetry.metadata.chatId",
    "ai.settings.context.chatId",
    "ai.telemetry.metadata.session_id",
    "ai.settings.context.session_id",
    "langsmith.metadata.thread_id",
    "langsmith.metadata.session_id",
    "mlflow.trace.session",
    "conversation.id",
    "conversation_id",
    "session_id",
)
#: Some dumps nest attributes. These prefixes hold further attributes, where any other object is a value.
_NAMESPACE = re.compile(
    r"openinference(\.span)?|llm(\.token_count)?|input|output|tool|session|user|service"
    r"|gen_ai(\.(operation|conversation|input|request|response|usage|agent|tool(\.call)?))?"
)
_BASE64_ID = re.compile(r"[\w+/-]{11}=|[\w+/-]{22}==")
_HEX_ID = re.compile(r"(?:0x)?([0-9a-fA-F]+)")


@dataclass(slots=True)
class Span:
    trace_id: str
    id: str
    parent_id: str = ""
    name: str = ""
    #: In nanoseconds since 1970; 0 when not known.
    start: int = 0
    end: int = 0
    attributes: JsonObject = field(default_factory=dict)
    #: Each is a name and its attributes.
    events: list[tuple[str, JsonObject]] = field(default_factory=list)
    #: None unless it failed.
    error: str | None = None

    @property
    def conversation(self) -> str:
        found = first_of(self.attributes, *_CONVERSATION_KEYS)
        return "" if found is None else as_text(found).strip()

    def to_json(self) -> list[Json]:
        """`Span(*this)` is the inverse."""
        return list(_FIELDS_OF(self))

    def absorb(self, other: "Span") -> None:
        """Take in another record of the same span: a repeat, or the rest of it."""
        if self.parent_id == UNKNOWN_PARENT or (not self.parent_id and other.parent_id != UNKNOWN_PARENT):
            self.parent_id = other.parent_id
        self.name = self.name or other.name
        self.start = min(self.start or other.start, other.start or self.start)
        self.end = max(self.end, other.end)
        self.attributes = self.attributes | other.attributes
        self.events = self.events + [event for event in other.events if event not in self.events]
        self.error = self.error if other.error is None else other.error


_FIELDS_OF = attrgetter(*Span.__slots__)


def score_event(name: Json, value: Json, comment: Json) -> tuple[str, JsonObject]:
    """A score, as the GenAI conventions record one on a span."""
    said = {"name": name, "score.value": value, "explanation": comment}
    return "gen_ai.evaluation.result", {f"gen_ai.evaluation.{key}": item for key, item in said.items()}


def read_id(value: Json, digits: int) -> str:
    """Lower-case hex, from hex, base64 or a number. Any other id is kept as it is."""
    text = f"{value:0{digits}x}" if isinstance(value, int) else as_text(value or "").strip()
    if found := _HEX_ID.fullmatch(text):
        return found[1].lower() if found[1].strip("0") else ""
    try:
        return base64.b64decode(text, b"-_").hex() if _BASE64_ID.fullmatch(text) else text
    except (binascii.Error, ValueError):
        return text


def attributes_of(data: Json, prefix: str = "") -> JsonObject:
    """From an object, or from a list of keys and values as OTLP and Jaeger have them."""
    if isinstance(data := parsed(data), list):
        return {str(item.get("key")): any_value(item.get("value")) for item in objects(data)}
    found: JsonObject = {}
    for key, value in object_of(data).items():
        nested = isinstance(value, dict) and _NAMESPACE.fullmatch(prefix + key)
        found |= attributes_of(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return found


def any_value(value: Json) -> Json:
    if not isinstance(value, dict):
        return value
    if (text := value.get("stringValue")) is not None:
        return text
    kind, inner = next(((key.lower(), item) for key, item in value.items() if item is not None), ("", None))
    if kind.startswith("array"):
        return [any_value(item) for item in objects(object_of(inner).get("values"))]
    if kind.startswith("kvlist"):
        return attributes_of(object_of(inner).get("values"))
    return parsed(inner) if kind.startswith(("int", "double")) else inner


def is_span(data: JsonObject) -> bool:
    ids = data | object_of(data.get("context"))
    named = first_of(ids, "span_id", "spanId", "spanID", "context.span_id") or ("tags" in data and data.get("id"))
    traced = first_of(ids, "trace_id", "traceId", "traceID", "context.trace_id")
    return bool(named and traced) and any(key.startswith(("attributes", "tags", "start", "kind")) for key in data)


def read_span(data: JsonObject, resource: JsonObject | None = None) -> Span:
    """One span as OTLP, Jaeger, Zipkin, Phoenix or an SDK's own dump has it."""
    ids = data | object_of(data.get("context"))
    attributes = _own_attributes(data)
    start = nanos_of(first_of(data, *_spellings("start"), "timestamp"), "start time")
    lasted = int(min(abs(float(as_number(data.get("duration")) or 0)), 1e15) * 1000)
    span = Span(
        trace_id=read_id(first_of(ids, "traceId", "trace_id", "traceID", "context.trace_id"), 32),
        id=read_id(first_of(ids, "spanId", "span_id", "spanID", "context.span_id", "id"), 16),
        parent_id=read_id(_parent(data), 16),
        name=as_text(first_of(data, "name", "operationName") or ""),
        start=start,
        end=nanos_of(first_of(data, *_spellings("end")), "end time") or start + lasted,
        attributes=(resource or resource_of(data.get("resource"))) | attributes,
        events=[_event(event) for event in objects(parsed(first_of(data, "events", "span_events", "logs")))],
        error=_error(data, attributes),
    )
    if not span.trace_id or not span.id:
        raise InvalidInput("a span has no trace id or no span id")
    return span


def resource_of(data: Json) -> JsonObject:
    """What a session uses of the description of the process that sent a span."""
    data = object_of(data)
    attributes = attributes_of(first_of(data, "attributes", "tags") or data)
    return kept_of_resource({"service.name": data.get("serviceName")} | attributes)


ENVIRONMENT_KEYS = ("deployment.environment.name", "deployment.environment", "langfuse.environment")


def kept_of_resource(attributes: JsonObject) -> JsonObject:
    kept = ("service.name", "service.version", *ENVIRONMENT_KEYS)
    return present({key: attributes.get(key) for key in kept})


def span_or_fault(data: JsonObject, resource: JsonObject) -> Span | InvalidInput:
    """So that one bad span costs that span."""
    try:
        return read_span(data, resource)
    except InvalidInput as error:
        return error


def listed_spans(trace: JsonObject) -> Iterator[Span | InvalidInput]:
    """The spans under "spans", where Jaeger and several frameworks put them."""
    resources = {key: resource_of(process) for key, process in object_of(trace.get("processes")).items()}
    shared = present({"trace_id": first_of(trace, "trace_id", "traceId", "traceID")})
    for span in objects(trace["spans"]):
        yield span_or_fault(shared | span, resources.get(str(span.get("processID")), {}))


def _spellings(edge: str) -> tuple[str, ...]:
    return f"{edge}TimeUnixNano", f"{edge}_time", f"{edge}Time", f"{edge}_time_unix_nano", f"{edge}_timestamp"


def _own_attributes(data: JsonObject) -> JsonObject:
    columns = {key.removeprefix("attributes."): value for key, value in data.items() if key.startswith("attributes.")}
    extra = {
        "openinference.span.kind": data.get("span_kind"),
        "otel.dropped_attributes_count": first_of(data, "droppedAttributesCount", "dropped_attributes_count") or None,
    }
    return present(extra | columns) | attributes_of(first_of(data, "attributes", "tags"))


def _parent(data: JsonObject) -> Json:
    parent = first_of(data, "parentSpanId", "parent_span_id", "parentSpanID", "parent_id", "parentId", "parent")
    parent = parent or data.get("parentSpanContext") or next(iter(objects(data.get("references"))), None)
    return first_of(parent, "span_id", "spanId", "spanID") if isinstance(parent, dict) else parent


def _event(data: JsonObject) -> tuple[str, JsonObject]:
    attributes = attributes_of(first_of(data, "attributes", "fields"))
    return as_text(first_of(data, "name", "event_name") or attributes.get("event") or ""), attributes


def _error(data: JsonObject, attributes: JsonObject) -> str | None:
    status = data["status"] if isinstance(data.get("status"), dict) else data
    code = first_of(status, "code", "status_code", "status") or attributes.get("otel.status_code")
    if code not in (2, "2") and "error" not in str(code).lower() and attributes.get("error") not in (True, "true"):
        return None
    said = first_of(status, "message", "description", "status_message") or attributes.get("otel.status_description")
    return as_text(said or "")
