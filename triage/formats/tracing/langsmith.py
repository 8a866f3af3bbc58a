"""LangSmith's runs: listed, nested under `child_runs`, or sent as a post and a later patch."""

from collections.abc import Iterator

from triage.core.values import Json, JsonObject, as_text
from triage.formats.chat.feedback import is_by_a_user
from triage.formats.files.decoding import parsed
from triage.formats.files.fields import first_of, object_of, objects, present
from triage.formats.files.times import nanos_of
from triage.formats.tracing.spans import Span, score_event


def is_langsmith(data: JsonObject) -> bool:
    return bool(first_of(data, "id", "run_id")) and ("run_type" in data or "dotted_order" in data)


def langsmith_spans(run: JsonObject, parent: Span | None = None) -> Iterator[Span]:
    own_id = as_text(first_of(run, "id", "run_id"))
    ancestors = _ancestors(run)
    nearest, root_id = (ancestors[-1], ancestors[0]) if ancestors else ("", "")
    parent_id = as_text(run.get("parent_run_id") or nearest or (parent.id if parent else ""))
    span = Span(
        trace_id=as_text(run.get("trace_id") or root_id or (parent.trace_id if parent else parent_id or own_id)),
        id=own_id,
        parent_id=parent_id,
        name=as_text(run.get("name") or ""),
        start=nanos_of(run.get("start_time"), "start_time"),
        end=nanos_of(run.get("end_time"), "end_time"),
        attributes=_attributes(run),
        events=[_feedback(name, stats) for name, stats in object_of(run.get("feedback_stats")).items()],
        error=_error(run),
    )
    yield span
    for child in objects(run.get("child_runs")):
        yield from langsmith_spans(child, span)


def _ancestors(run: JsonObject) -> list[str]:
    """The ids of the runs that it is inside, from the root down."""
    listed = parsed(run.get("parent_run_ids"))
    if isinstance(listed, list) and listed:
        return [as_text(run_id) for run_id in listed]
    # Each part of the order is a time that ends in Z, and then an id. The last is the run's own.
    parts = as_text(run.get("dotted_order") or "").split(".")
    return [part.partition("Z")[2] for part in parts[:-1]]


def _error(run: JsonObject) -> str | None:
    if said := run.get("error") or run.get("error_preview"):
        return as_text(said)
    return "" if str(run.get("status")).lower() == "error" else None


def _attributes(run: JsonObject) -> JsonObject:
    """A run's own `session_id` is its LangSmith project. The conversation is its thread, or is in its metadata."""
    extra = object_of(run.get("extra"))
    metadata = object_of(first_of(run, "metadata", "custom_metadata")) | object_of(extra.get("metadata"))
    thread = run.get("thread_id") or first_of(metadata, "thread_id", "session_id", "conversation_id")
    return present(
        {
            "openinference.span.kind": as_text(run.get("run_type") or "").upper(),
            "input.value": parsed(run.get("inputs")) or None,
            "output.value": parsed(run.get("outputs")) or None,
            "gen_ai.conversation.id": thread,
            "gen_ai.tool.call.id": extra.get("tool_call_id"),
            "service.version": first_of(metadata, "agent_version", "version", "revision_id"),
            "llm.model_name": metadata.get("ls_model_name"),
            "llm.token_count.total": run.get("total_tokens") or _reported_tokens(run),
            "llm.cost.total": run.get("total_cost") or None,
        }
    )


def _reported_tokens(run: JsonObject) -> Json:
    outputs = object_of(run.get("outputs"))
    usage = object_of(outputs.get("llm_output")).get("token_usage") or first_of(outputs, "usage_metadata", "usage")
    return object_of(usage).get("total_tokens")


def _feedback(name: str, stats: Json) -> tuple[str, JsonObject]:
    stats = object_of(stats)
    # One thumbs-down among several ratings is still a reason to look, and their mean would hide it.
    value = first_of(stats, "min", "avg") if is_by_a_user(name) else stats.get("avg")
    if value is None:
        value = next(iter(object_of(stats.get("values"))), None)
    comments = stats["comments"] if isinstance(stats.get("comments"), list) else []
    return score_event(name, value, " ".join(map(as_text, filter(None, comments))))
