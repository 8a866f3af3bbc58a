"""Langfuse's exports and API answers: traces, observations and scores, together or apart."""

from collections.abc import Iterator

from triage.core.values import JsonObject, as_text
from triage.formats.files.decoding import parsed
from triage.formats.files.fields import first_of, object_of, objects, present
from triage.formats.files.times import nanos_of
from triage.formats.tracing.spans import WHOLE_TRACE, Span, attributes_of, score_event

_KINDS = {"GENERATION": "LLM", "TOOL": "TOOL"}
_OTHER_TYPES = ("SPAN", "EVENT", "AGENT", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL")
_TRACE_SIGNS = {"observations", "htmlPath", "bookmarked", "projectId", "project_id"}


def is_langfuse(data: JsonObject) -> bool:
    return _is_observation(data) or _is_score(data) or _is_trace(_trace_in(data))


def langfuse_spans(data: JsonObject) -> Iterator[Span]:
    if _is_observation(data):
        yield _observation(data, _trace_id(data))
    elif _is_score(data):
        yield Span(_trace_id(data), WHOLE_TRACE, events=[_score(data)])
    else:
        trace = _trace_in(data)
        yield (root := _trace(trace))
        # A download lists the observations twice, and only the outer list has their content.
        for observation in objects(parsed(data.get("observations"))) or objects(trace.get("observations")):
            yield _observation(observation, root.trace_id)


def _trace_in(data: JsonObject) -> JsonObject:
    return data["trace"] if isinstance(data.get("trace"), dict) else data


def _trace_id(data: JsonObject) -> str:
    return as_text(first_of(data, "traceId", "trace_id") or "")


def _is_trace(data: JsonObject) -> bool:
    shaped = "observations" in data or {"timestamp", "name", "input"} <= data.keys()
    return bool(data.get("id")) and shaped and not _TRACE_SIGNS.isdisjoint(data)


def _is_observation(data: JsonObject) -> bool:
    return data.get("type") in (*_KINDS, *_OTHER_TYPES) and bool(_trace_id(data) and data.get("id"))


def _is_score(data: JsonObject) -> bool:
    return bool(first_of(data, "dataType", "data_type") and _trace_id(data)) and "name" in data


def _trace(data: JsonObject) -> Span:
    start = nanos_of(data.get("timestamp"), "timestamp")
    events = [_score(score) for score in objects(parsed(data.get("scores")))]
    events += [_correction(fix) for fix in objects(data.get("corrections"))]
    return Span(
        as_text(data["id"]), WHOLE_TRACE, "", as_text(data.get("name") or ""), start, start, _shared(data), events
    )


def _observation(data: JsonObject, trace_id: str) -> Span:
    usage, output = object_of(first_of(data, "usageDetails", "usage_details", "usage")), parsed(data.get("output"))
    ran_a_tool = isinstance(output, dict) and output.get("type") == "tool" and "tool_call_id" in output
    own = {
        "openinference.span.kind": "TOOL" if ran_a_tool else _KINDS.get(str(data.get("type"))),
        "llm.model_name": first_of(data, "model", "provided_model_name"),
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


def _correction(data: JsonObject) -> tuple[str, JsonObject]:
    return "correction", {"text": data.get("longStringValue")}
