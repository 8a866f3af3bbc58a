"""Langfuse's exports and API answers: traces, observations and scores, together or apart."""

from collections.abc import Iterator

from triage.core.errors import InvalidInput
from triage.core.values import JsonObject, as_text
from triage.formats.chat.messages import plain_item
from triage.formats.files.decoding import parsed
from triage.formats.files.fields import first_of, object_of, objects, present
from triage.formats.files.times import nanos_of
from triage.formats.tracing.spans import NO_TRACE, WHOLE_TRACE, Span, attributes_of, score_event

_KINDS = {"GENERATION": "LLM", "TOOL": "TOOL"}
_OTHER_TYPES = ("SPAN", "EVENT", "AGENT", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL")
_TRACE_SIGNS = {"observations", "htmlPath", "bookmarked", "projectId", "project_id"}
#: A table's own columns that may hold a list. Any other column with a list of numbers or labels is a score.
_NOT_SCORES = {
    "input", "output", "metadata", "tags", "traceTags", "trace_tags", "comments", "observations", "scores",
    "toolCalls", "tool_calls", "toolCallNames", "tool_call_names", "toolDefinitions", "calledToolNames",
}  # fmt: skip


def is_langfuse(data: JsonObject) -> bool:
    return _is_observation(data) or _is_score(data) or _is_trace(data) or _is_download(data)


def langfuse_spans(data: JsonObject) -> Iterator[Span]:
    if _is_observation(data):
        yield _observation(data, _trace_id(data))
    elif _is_score(data):
        yield _scored(data, "")
    else:
        yield from _whole_trace(data)


def _whole_trace(data: JsonObject) -> Iterator[Span]:
    """A trace with its observations. Langfuse 4's download has no record of the trace itself."""
    trace = _trace_in(data)
    trace_id = as_text(trace.get("id") or "")
    if trace_id:
        yield _trace(trace)
    # An older download lists the observations twice, and only the outer list has their content.
    for observation in objects(parsed(data.get("observations"))) or objects(trace.get("observations")):
        trace_id = _trace_id(observation) or trace_id
        yield _observation(observation, trace_id)
    if trace is not data or not trace.get("id"):
        for score in objects(data.get("scores")):
            yield _scored(score, trace_id)


def _scored(score: JsonObject, trace_id: str) -> Span:
    """A span that carries a score to its trace, or to its session if it names no trace."""
    subject = object_of(score.get("subject"))
    named = {str(subject.get("kind")).lower(): subject.get("id")}
    trace_id = as_text(_trace_id(score) or _trace_id(subject) or named.get("trace") or trace_id)
    if trace_id:
        return Span(trace_id, WHOLE_TRACE, events=[_score(score)])
    session_id = first_of(score, "sessionId", "session_id") or named.get("session")
    if not session_id:
        raise InvalidInput("it is a score that names no trace and no session")
    attributes = {"gen_ai.conversation.id": session_id}
    return Span(NO_TRACE + as_text(session_id), WHOLE_TRACE, attributes=attributes, events=[_score(score)])


def _trace_in(data: JsonObject) -> JsonObject:
    return data["trace"] if isinstance(data.get("trace"), dict) else data


def _trace_id(data: JsonObject) -> str:
    return as_text(first_of(data, "traceId", "trace_id") or "")


def _is_download(data: JsonObject) -> bool:
    if "observations" not in data and "trace" not in data:
        return False
    return _is_trace(_trace_in(data)) or any(map(_is_observation, objects(data.get("observations"))))


def _is_trace(data: JsonObject) -> bool:
    shaped = "observations" in data or {"timestamp", "name", "input"} <= data.keys()
    return bool(data.get("id")) and shaped and not _TRACE_SIGNS.isdisjoint(data)


def _is_observation(data: JsonObject) -> bool:
    return data.get("type") in (*_KINDS, *_OTHER_TYPES) and bool(_trace_id(data) and data.get("id"))


def _is_score(data: JsonObject) -> bool:
    names_a_subject = not data.keys().isdisjoint(("traceId", "trace_id", "sessionId", "session_id", "subject"))
    return bool(first_of(data, "dataType", "data_type")) and names_a_subject and "name" in data


def _trace(data: JsonObject) -> Span:
    start = nanos_of(data.get("timestamp"), "timestamp")
    events = [_score(score) for score in objects(parsed(data.get("scores")))]
    events += [_correction(fix) for fix in objects(data.get("corrections"))]
    events += _score_columns(data)
    return Span(
        as_text(data["id"]), WHOLE_TRACE, "", as_text(data.get("name") or ""), start, start, _shared(data), events
    )


def _observation(data: JsonObject, trace_id: str) -> Span:
    usage, output = object_of(first_of(data, "usageDetails", "usage_details", "usage")), parsed(data.get("output"))
    message = plain_item(output) if isinstance(output, dict) else {}
    ran_a_tool = message.get("type") in ("tool", "ToolMessage") and "tool_call_id" in message
    own = {
        "openinference.span.kind": "TOOL" if ran_a_tool else _KINDS.get(str(data.get("type"))),
        "llm.model_name": first_of(data, "model", "providedModelName", "provided_model_name"),
        "llm.token_count.total": usage.get("total") or first_of(data, "totalUsage", "totalTokens") or None,
        "llm.cost.total": first_of(data, "totalCost", "calculatedTotalCost", "total_cost") or None,
    }
    status = as_text(first_of(data, "statusMessage", "status_message") or "")
    original = attributes_of(object_of(data.get("metadata")).get("attributes"))
    return Span(
        trace_id=trace_id,
        id=as_text(data.get("id")),
        parent_id=as_text(first_of(data, "parentObservationId", "parent_observation_id") or WHOLE_TRACE),
        name=as_text(data.get("name") or ""),
        start=nanos_of(first_of(data, "startTime", "start_time"), "startTime"),
        end=nanos_of(first_of(data, "endTime", "end_time"), "endTime"),
        attributes=original | _shared(data) | present(own),
        events=_score_columns(data),
        error=status if data.get("level") == "ERROR" else None,
    )


def _shared(data: JsonObject) -> JsonObject:
    return present(
        {
            "input.value": data.get("input"),
            "output.value": data.get("output"),
            "gen_ai.conversation.id": first_of(data, "sessionId", "session_id"),
            "service.version": data.get("release") or data.get("version"),
            "deployment.environment": data.get("environment"),
        }
    )


def _score(data: JsonObject) -> tuple[str, JsonObject]:
    if first_of(data, "dataType", "data_type") == "CORRECTION":
        return _correction(data)
    value = first_of(data, "stringValue", "string_value") or data.get("value")
    return score_event(data.get("name"), value, data.get("comment"))


def _score_columns(row: JsonObject) -> list[tuple[str, JsonObject]]:
    """A table's export has a column for each score's name, with a list of its values. Some keep them in `scores`."""
    events = []
    for name, cell in (row | object_of(row.get("scores"))).items():
        if name in _NOT_SCORES or not isinstance(cell, list | str) or not isinstance(values := parsed(cell), list):
            continue
        for value in values:
            if isinstance(value, int | float | str):
                events.append(score_event(name, value, None))
    return events


def _correction(data: JsonObject) -> tuple[str, JsonObject]:
    return "correction", {"text": _corrected_to(data)}


def _corrected_to(data: JsonObject) -> str:
    for key in ("longStringValue", "stringValue", "long_string_value", "string_value", "value"):
        if data.get(key):
            return as_text(data[key])
    return ""
