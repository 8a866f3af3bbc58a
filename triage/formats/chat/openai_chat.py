"""A conversation written as OpenAI chat messages, which is how agents receive it."""

from collections.abc import Sequence

from triage.core.failures import reads_as_failure
from triage.core.transcript import Call, Message
from triage.core.values import JsonObject, dumps


def to_openai(messages: Sequence[Message]) -> list[JsonObject]:
    chat: list[JsonObject] = []
    for number, message in enumerate(messages):
        if not message.calls:
            chat.append({"role": message.role, "content": message.content or ""})
            continue
        calls = {f"call_{number}_{place}": call for place, call in enumerate(message.calls)}
        requests = [_request(call_id, call) for call_id, call in calls.items()]
        chat.append({"role": "assistant", "content": message.content, "tool_calls": requests})
        # Providers refuse a call that has no answer, so every call gets one.
        chat += [{"role": "tool", "tool_call_id": call_id, "content": result_text(c)} for call_id, c in calls.items()]
    return chat


def _request(call_id: str, call: Call) -> JsonObject:
    return {"id": call_id, "type": "function", "function": {"name": call.tool, "arguments": arguments_text(call)}}


def arguments_text(call: Call) -> str:
    return call.args if isinstance(call.args, str) else dumps(call.args or {})


def result_text(call: Call) -> str:
    """A call's outcome as the text that a model reads. A failure says that it is one."""
    if call.failed is None:
        return "Error: no fixture fits this call" if call.no_fixture else ""
    text = call.result if isinstance(call.result, str) else dumps(call.result)
    return f"Error: {text}" if call.failed and not reads_as_failure(call.result) else text
