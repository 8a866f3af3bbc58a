"""GenAI content that is sent as OpenTelemetry log records, as further records of the spans that they were made in."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from triage.core.errors import InvalidInput
from triage.core.values import Json, JsonObject, as_text
from triage.formats.files.fields import object_of
from triage.formats.tracing.spans import LOGGED_AT, UNKNOWN_PARENT, Span

_DETAILS = "gen_ai.client.inference.operation.details"
_NO_SPAN = "a GenAI event names no trace or no span. Turn on tracing too, so that events are made inside spans"


class LogEvent(NamedTuple):
    trace_id: str
    span_id: str
    name: str
    #: In nanoseconds since 1970.
    at: int
    attributes: JsonObject
    body: Json


def spans_of(events: Iterable[LogEvent]) -> Iterator[Span | InvalidInput]:
    """A service's other logs are passed over."""
    spans: dict[tuple[str, str], Span] = {}
    for event in events:
        name = event.name or as_text(event.attributes.get("event.name") or "")
        if not name.startswith("gen_ai."):
            continue
        if not event.trace_id or not event.span_id:
            yield InvalidInput(_NO_SPAN)
            continue
        key = event.trace_id, event.span_id
        span = spans.setdefault(key, Span(*key, UNKNOWN_PARENT))
        if name != "gen_ai.evaluation.result":
            # A score may be given long after, and says nothing of when its span ran.
            span.start, span.end = min(span.start or event.at, event.at), max(span.end, event.at)
            span.attributes |= event.attributes
        if name == _DETAILS:
            span.attributes |= object_of(event.body)
        else:
            span.events.append((name, event.attributes | {"body": event.body, LOGGED_AT: event.at}))
    yield from spans.values()
