"""Braintrust's logs and experiments, which have a row for each span."""

from triage.core.values import JsonObject, as_text
from triage.formats.files.decoding import parsed
from triage.formats.files.fields import first_of, object_of, present
from triage.formats.files.times import nanos_of
from triage.formats.tracing.spans import Span, score_event

_KINDS = {"llm": "LLM", "tool": "TOOL", "score": "SCORER", "classifier": "SCORER", "facet": "SCORER"}
_CONVERSATION_KEYS = ("conversation_id", "conversationId", "session_id", "sessionId", "thread_id", "threadId")


def is_braintrust(data: JsonObject) -> bool:
    return bool(data.get("root_span_id") and data.get("span_id"))


def braintrust_span(row: JsonObject) -> Span:
    about = object_of(row.get("span_attributes"))
    metrics = object_of(row.get("metrics"))
    metadata = object_of(row.get("metadata"))
    parents = parsed(row.get("span_parents"))
    kind = "score" if about.get("purpose") == "scorer" else str(about.get("type"))
    attributes = {
        "openinference.span.kind": _KINDS.get(kind, "CHAIN"),
        "input.value": row.get("input"),
        "output.value": row.get("output"),
        "gen_ai.conversation.id": first_of(metadata, *_CONVERSATION_KEYS),
        "gen_ai.tool.call.id": first_of(metadata, "tool_call_id", "toolCallId"),
        "service.version": first_of(metadata, "agent_version", "version"),
        "llm.model_name": metadata.get("model"),
        "llm.token_count.total": metrics.get("tokens"),
        "llm.token_count.prompt": metrics.get("prompt_tokens"),
        "llm.token_count.completion": metrics.get("completion_tokens"),
    }
    events = []
    for name, value in object_of(row.get("scores")).items():
        if value is not None:
            events.append(score_event(name, value, None))
    return Span(
        trace_id=as_text(row["root_span_id"]),
        id=as_text(row["span_id"]),
        parent_id=as_text(parents[0]) if isinstance(parents, list) and parents else "",
        name=as_text(about.get("name") or ""),
        start=nanos_of(metrics.get("start") or row.get("created"), "created"),
        end=nanos_of(metrics.get("end"), "metrics.end"),
        attributes=present(attributes),
        events=events,
        error=as_text(row["error"]) if parsed(row.get("error")) else None,
    )
