"""OTLP's export request, as protobuf and as JSON (which Tempo also writes), and the answers to it."""

import base64
import json
from collections.abc import Iterable, Iterator
from typing import Any

from triage.core.errors import InvalidInput
from triage.core.values import Json, JsonObject, storable, storable_text
from triage.formats.files.fields import first_of, objects
from triage.formats.tracing.spans import Span, kept_of_resource, resource_of, span_or_fault

PROTOBUF, JSON = "application/x-protobuf", "application/json"
RESOURCE_KEYS = ("resourceSpans", "resource_spans", "batches")

_STATUS_ERROR = 2


def json_spans(request: JsonObject) -> Iterator[Span | InvalidInput]:
    for batch in _listed(request, *RESOURCE_KEYS):
        resource = resource_of(batch.get("resource"))
        for scope in _listed(batch, "scopeSpans", "scope_spans", "instrumentationLibrarySpans"):
            for span in _listed(scope, "spans"):
                yield span_or_fault(span, resource)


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


def export_response(media_type: str, rejected: int, reason: str) -> bytes:
    if media_type == JSON:
        partial = {"partialSuccess": {"rejectedSpans": str(rejected), "errorMessage": reason}}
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
