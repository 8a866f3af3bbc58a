"""Adding later traces to a stored session whose own spans are gone."""

from collections.abc import Sequence
from dataclasses import replace

from triage.core.session import SessionData
from triage.core.transcript import Call, Message, Transcript, Usage
from triage.core.values import JsonObject


def extent_of(stored: SessionData) -> JsonObject:
    """How much of a session there is now, so that this part can be told from what is added to it."""
    traces = stored.metadata.get("trace_ids")
    return {
        "messages": len(stored.transcript.messages),
        "usage": stored.transcript.usage.to_json(),
        "trace_ids": traces if isinstance(traces, list) else [],
    }


def continued(stored: SessionData, extent: JsonObject, later: SessionData, sources: Sequence[str]) -> SessionData:
    """That extent of `stored`, and then what `later` adds. `sources` has the trace of each of its messages."""
    messages, known = list(stored.transcript.messages[: extent["messages"]]), extent["trace_ids"]
    has_history = any(message.role == "user" for message in messages)
    for message, source in zip(later.transcript.messages, sources, strict=True):
        if source in known:
            _add_if_new(messages, message)
        elif source or not has_history:
            messages.append(message)
    traces = [trace for trace in later.metadata.get("trace_ids", []) if trace not in known]
    usage = Usage(**extent["usage"])
    metadata = stored.metadata | later.metadata | {"trace_ids": known + traces}
    if has_history and not later.transcript.replies and "content_not_captured" not in stored.metadata:
        metadata.pop("content_not_captured", None)
    stop_reason = later.transcript.stop_reason or stored.transcript.stop_reason
    whole = replace(
        later,
        transcript=Transcript(tuple(messages), stop_reason, usage + later.transcript.usage if traces else usage),
        started_at=stored.started_at or later.started_at,
        agent_version=later.agent_version or stored.agent_version,
        status=later.status or stored.status,
        metadata=metadata,
    )
    return whole.noting(stored.not_read)


def _add_if_new(messages: list[Message], late: Message) -> None:
    """A late span of a stored trace mostly repeats it, but may bring a result."""
    said = any(message.role == late.role and message.text == late.text for message in messages)
    calls = tuple(call for call in late.calls if not _fill_in(messages, call))
    if calls or (late.text and not said):
        messages.append(Message(late.role, None if said else late.content, calls))


def _fill_in(messages: list[Message], late: Call) -> bool:
    for place, message in reversed(list(enumerate(messages))):
        for number, call in enumerate(message.calls):
            if call.tool == late.tool and (call.args == late.args or late.args is None):
                if call.failed is None:
                    calls = (*message.calls[:number], replace(late, args=call.args), *message.calls[number + 1 :])
                    messages[place] = replace(message, calls=calls)
                return True
    return False
