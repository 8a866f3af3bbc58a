"""The OTLP/HTTP receiver. An exporter retries a 503 and drops its batch on any other error."""

import logging
import zlib
from collections.abc import Callable, Iterable
from typing import NamedTuple

from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from triage.actions.otlp import receive_spans
from triage.core.errors import Forbidden, InvalidInput, Refusal, TooLarge
from triage.core.values import JsonObject
from triage.formats.files.decoding import loads
from triage.formats.session_files.streams import MB, unpacked
from triage.formats.tracing import otlp
from triage.formats.tracing.spans import Span
from triage.forms.bearer import token_of, why_no_token
from triage.forms.uploads import body_of
from triage.models.people import Role
from triage.models.tokens import Scope
from triage.queries.outages import Outage, outage_behind

MAX_BODY = 64 * MB

_TYPES = {otlp.PROTOBUF: otlp.PROTOBUF, "application/protobuf": otlp.PROTOBUF, otlp.JSON: otlp.JSON}

logger = logging.getLogger(__name__)


class _Signal(NamedTuple):
    """What differs between spans and logs. Log events are read into records of their spans."""

    name: str
    from_protobuf: Callable[[bytes], Iterable[Span | InvalidInput]]
    from_json: Callable[[JsonObject], Iterable[Span | InvalidInput]]
    list_key: str
    count_key: str
    batch_setting: str


_SPANS = _Signal(
    "spans", otlp.protobuf_spans, otlp.json_spans, "resourceSpans", "rejectedSpans", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE"
)
_LOGS = _Signal(
    "logs", otlp.protobuf_logs, otlp.json_logs, "resourceLogs", "rejectedLogRecords", "OTEL_BLRP_MAX_EXPORT_BATCH_SIZE"
)


@csrf_exempt
def otlp_traces(request: HttpRequest) -> HttpResponse:
    return _export(request, _SPANS)


@csrf_exempt
def otlp_logs(request: HttpRequest) -> HttpResponse:
    return _export(request, _LOGS)


def _export(request: HttpRequest, signal: _Signal) -> HttpResponse:
    media_type = _TYPES.get(request.content_type or "")
    if request.method != "POST":
        return _status(otlp.JSON, 405, f"Send {signal.name} here with POST.", {"Allow": "POST"})
    if media_type is None:
        return _status(otlp.JSON, 415, f"Send {otlp.PROTOBUF} or {otlp.JSON}. OTLP over gRPC is not served.")
    try:
        return _receive(request, media_type, signal)
    except InvalidInput as error:
        return _status(media_type, 400, f"The body is unusable: {error}")
    except Refusal as refusal:
        return _status(media_type, refusal.status, str(refusal))
    except (DatabaseError, InterfaceError) as error:
        logger.warning("Spans were turned away, to be sent again: %s", type(error).__name__)
        outage = outage_behind(error) or Outage.DOWN
        return _status(media_type, 503, outage.value, {"Retry-After": "1"})


def _receive(request: HttpRequest, media_type: str, signal: _Signal) -> HttpResponse:
    if (token := token_of(request)) is None:
        return _status(media_type, 401, why_no_token(request), {"WWW-Authenticate": "Bearer"})
    if token.scope not in (Scope.FULL, Scope.SESSIONS):
        raise Forbidden("This token may not send sessions. Make one that may.")
    token.member.require(Role.AUTHOR)
    if (encoding := request.headers.get("Content-Encoding", "").lower()) not in ("", "identity", "gzip", "deflate"):
        return _status(media_type, 415, "Compress with gzip or deflate, or not at all.")
    items = _spans(_body(request, encoding, signal), media_type, signal)
    receive_spans(by=token.member, spans=[item for item in items if isinstance(item, Span)])
    faults = [str(item) for item in items if isinstance(item, InvalidInput)]
    answer = otlp.export_response(media_type, len(faults), "".join(faults[:1]), signal.count_key)
    return HttpResponse(answer, content_type=media_type)


def _body(request: HttpRequest, encoding: str, signal: _Signal) -> bytes:
    body = body_of(request).read(MAX_BODY + 1)
    if not body and "Transfer-Encoding" in request.headers and "CONTENT_LENGTH" not in request.META:
        raise InvalidInput("the web server in front of Golden dropped a chunked body")
    if len(body) <= MAX_BODY:
        body = _inflated(body) if encoding == "deflate" else b"".join(unpacked([body], MAX_BODY))
    if len(body) > MAX_BODY:
        raise TooLarge(f"The request is larger than {MAX_BODY // MB} MB. Lower {signal.batch_setting}.")
    return body


def _inflated(body: bytes) -> bytes:
    inflater = zlib.decompressobj()
    try:
        inflated = inflater.decompress(body, MAX_BODY + 1)
    except zlib.error:
        inflated = b""
    if not inflater.eof and len(inflated) <= MAX_BODY:
        raise InvalidInput("it is not whole deflate data")
    return inflated


def _spans(body: bytes, media_type: str, signal: _Signal) -> list[Span | InvalidInput]:
    if media_type == otlp.PROTOBUF:
        return list(signal.from_protobuf(body))
    if not isinstance(request := loads(body) if body.strip() else {}, dict):
        raise InvalidInput(f'it should be an object with "{signal.list_key}"')
    return list(signal.from_json(request))


def _status(media_type: str, status: int, message: str, headers: dict[str, str] | None = None) -> HttpResponse:
    return HttpResponse(otlp.status_message(media_type, message), media_type, status, headers=headers)


urlpatterns = [path("v1/traces", otlp_traces, name="otlp_traces"), path("v1/logs", otlp_logs, name="otlp_logs")]
