"""OTLP's export requests, of spans and of logs, as protobuf and as JSON (which Tempo also writes), and the answers."""

import base64
import json
from collections.abc import Iterable, Iterator
from typing import Any

from triage.core.errors import InvalidInput
from triage.core.values import Json, JsonObject, as_text, storable, storable_text
from triage.formats.files.fields import first_of, objects
from triage.formats.files.times import nanos_of
from triage.formats.tracing.log_events import LogEvent, spans_of
from triage.formats.tracing.spans import (
    Span,
    any_value,
    attributes_of,
    kept_of_resource,
    read_id,
    resource_of,
    span_or_fault,
)

PROTOBUF, JSON = "application/x-protobuf", "application/json"
RESOURCE_KEYS = ("resourceSpans", "resource_spans", "batches")
LOG_KEYS = ("resourceLogs", "resource_logs")

_STATUS_ERROR = 2


def json_spans(request: JsonObject) -> Iterator[Span | InvalidInput]:
    for batch in _listed(request, *RESOURCE_KEYS):
        resource = resource_of(batch.get("resource"))
        for scope in _listed(batch, "scopeSpans", "scope_spans", "instrumentationLibrarySpans"):
            for span in _listed(scope, "spans"):
                yield span_or_fault(span, resource)


def json_logs(request: JsonObject) -> Iterator[Span | InvalidInput]:
    events = []
    for batch in _listed(request, *LOG_KEYS):
        resource = resource_of(batch.get("resource"))
        for scope in _listed(batch, "scopeLogs", "scope_logs"):
            for record in _listed(scope, "logRecords", "log_records"):
                try:
                    events.append(_json_event(record, resource))
                except InvalidInput as error:
                    yield error
    yield from spans_of(events)


def _json_event(record: JsonObject, resource: JsonObject) -> LogEvent:
    made = nanos_of(first_of(record, "timeUnixNano", "time_unix_nano"), "timeUnixNano")
    seen = nanos_of(first_of(record, "observedTimeUnixNano", "observed_time_unix_nano"), "observedTimeUnixNano")
    return LogEvent(
        trace_id=read_id(first_of(record, "traceId", "trace_id"), 32),
        span_id=read_id(first_of(record, "spanId", "span_id"), 16),
        name=as_text(first_of(record, "eventName", "event_name") or ""),
        at=made or seen,
        attributes=resource | attributes_of(record.get("attributes")),
        body=any_value(record.get("body")),
    )


def _listed(data: JsonObject, *keys: str) -> list[JsonObject]:
    items = first_of(data, *keys) or []
    if not isinstance(items, list) or len(objects(items)) < len(items):
        raise InvalidInput(f'"{keys[0]}" should be a list of objects')
    return items


def protobuf_spans(body: bytes) -> Iterator[Span | InvalidInput]:
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    try:
        request = ExportTraceServiceRequest.FromString(body)
    except DecodeError:
        raise InvalidInput("it is not an OTLP trace export in protobuf") from None
    for batch in request.resource_spans:
        resource = kept_of_resource(_attributes(batch.resource.attributes))
        for scope in batch.scope_spans:
            for span in scope.spans:
                named = any(span.trace_id) and any(span.span_id)
                yield _span(span, resource) if named else InvalidInput("a span has no trace id or no span id")


def protobuf_logs(body: bytes) -> Iterator[Span | InvalidInput]:
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

    try:
        request = ExportLogsServiceRequest.FromString(body)
    except DecodeError:
        raise InvalidInput("it is not an OTLP logs export in protobuf") from None
    events = []
    for batch in request.resource_logs:
        resource = kept_of_resource(_attributes(batch.resource.attributes))
        for scope in batch.scope_logs:
            events += [_event(record, resource) for record in scope.log_records]
    return spans_of(events)


def _event(record: Any, resource: JsonObject) -> LogEvent:
    return LogEvent(
        trace_id=record.trace_id.hex() if any(record.trace_id) else "",
        span_id=record.span_id.hex() if any(record.span_id) else "",
        name=storable_text(record.event_name),
        at=record.time_unix_nano or record.observed_time_unix_nano,
        attributes=resource | _attributes(record.attributes),
        body=_value(record.body),
    )


def _span(span: Any, resource: JsonObject) -> Span:
    attributes = resource | _attributes(span.attributes)
    if span.dropped_attributes_count:
        attributes["otel.dropped_attributes_count"] = span.dropped_attributes_count
    return Span(
        trace_id=span.trace_id.hex(),
        id=span.span_id.hex(),
        parent_id=span.parent_span_id.hex() if any(span.parent_span_id) else "",
        name=storable_text(span.name),
        start=span.start_time_unix_nano,
        end=span.end_time_unix_nano,
        attributes=attributes,
        events=[(storable_text(event.name), _attributes(event.attributes)) for event in span.events],
        error=storable_text(span.status.message) if span.status.code == _STATUS_ERROR else None,
    )


def _attributes(pairs: Iterable[Any]) -> JsonObject:
    return {pair.key.replace("\x00", "\ufffd"): _value(pair.value) for pair in pairs}


def _value(value: Any) -> Json:
    """Protobuf has already refused bad UTF-8 and deep nesting, so NUL and NaN are all that is left to clean."""
    if text := value.string_value:
        return text.replace("\x00", "\ufffd")
    match kind := value.WhichOneof("value"):
        case "array_value":
            return [_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
        case "bytes_value":
            return base64.b64encode(value.bytes_value).decode()
    return storable(getattr(value, kind)) if kind else None


def export_response(media_type: str, rejected: int, reason: str, count_key: str = "rejectedSpans") -> bytes:
    """In protobuf, the answers for spans and for logs have the same bytes."""
    if media_type == JSON:
        partial = {"partialSuccess": {count_key: str(rejected), "errorMessage": reason}}
        return json.dumps(partial if rejected else {}).encode()
    from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service

    success = service.ExportTracePartialSuccess(rejected_spans=rejected, error_message=reason) if rejected else None
    return service.ExportTraceServiceResponse(partial_success=success).SerializeToString()


def status_message(media_type: str, message: str) -> bytes:
    """A `google.rpc.Status`, whose message is its second field. OTLP leaves its code unused."""
    if media_type == JSON:
        return json.dumps({"message": message}).encode()
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTracePartialSuccess

    # This message's second field is text too, so it has the same bytes, and spares a dependency.
    return ExportTracePartialSuccess(error_message=message).SerializeToString()
