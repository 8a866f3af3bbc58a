"""Records that wrap a conversation in a framework's or a gateway's own fields, opened to the usual ones."""

from functools import reduce
from operator import add

from triage.core.values import Json, JsonObject
from triage.formats.chat.calls import without
from triage.formats.chat.dialects import is_ai_sdk_result
from triage.formats.chat.payloads import messages_in
from triage.formats.chat.usage import read_usage
from triage.formats.files.fields import first_of, object_of, objects

HISTORIES = ("messages", "input", "contents", "conversations", "conversation")
REQUESTS = ("request", "body", "request_body", "llm_context")
#: Gateways' names for our fields.
_RENAMED = {"response_body": "response", "error_str": "error"}
#: What Inspect keeps with a sample that only repeats its messages.
_INSPECT_REPEATS = ("input", "output", "events", "events_data", "timelines", "attachments")
_AI_SDK_RESULT = (
    "steps", "content", "text", "toolCalls", "toolResults", "response", "responseMessages", "request", "finishReason",
    "staticToolCalls", "staticToolResults", "dynamicToolCalls", "dynamicToolResults", "reasoning", "reasoningText",
    "usage", "totalUsage", "output", "_output",
)  # fmt: skip


def _is_inspect_sample(data: JsonObject) -> bool:
    return {"epoch", "target", "messages"} <= data.keys()


def _inspect_sample(sample: JsonObject) -> JsonObject:
    """A sample's id comes again in each epoch and each log, so it cannot be the session's."""
    record = without(sample, _INSPECT_REPEATS) | {"id": sample.get("uuid"), "sample_id": sample.get("id")}
    used = [read_usage(usage) for usage in object_of(sample.get("model_usage")).values()]
    record["usage"] = reduce(add, used).to_json() if used else None
    messages = sample.get("messages") or messages_in(sample.get("input"), "user")
    record["messages"] = _with_attachments(messages, object_of(sample.get("attachments")))
    return ending_of(sample.get("output")) | record


def _with_attachments(value: Json, attachments: JsonObject) -> Json:
    if isinstance(value, dict):
        return {key: _with_attachments(item, attachments) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_attachments(item, attachments) for item in value]
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments.get(value.removeprefix("attachment://"), value)
    return value


def _is_ai_sdk_call(data: JsonObject) -> bool:
    return is_ai_sdk_result(data) or is_ai_sdk_result(object_of(data.get("result")))


def _ai_sdk_call(data: JsonObject) -> JsonObject:
    """The options of a call, with its result beside them or under "result"."""
    result = data if is_ai_sdk_result(data) else object_of(data["result"])
    sent = first_of(data, "messages", "prompt", "input") or object_of(result.get("request")).get("body")
    rest = without(data, [*_AI_SDK_RESULT, "result", "prompt", "input"])
    return rest | {"messages": messages_in(sent, "user"), "response": result}


def _is_autogen_team(data: JsonObject) -> bool:
    return data.get("type") == "TeamState"


def _autogen_team(state: JsonObject) -> JsonObject:
    """The team's manager has the whole thread. Each agent's own state repeats a part of it."""
    for agent in object_of(state.get("agent_states")).values():
        if thread := object_of(agent).get("message_thread"):
            return without(state, ["agent_states"]) | {"messages": thread}
    return state


def _is_agents_state(data: JsonObject) -> bool:
    return "originalInput" in data and isinstance(data.get("generatedItems"), list)


def _agents_state(state: JsonObject) -> JsonObject:
    """A saved run of OpenAI Agents JS. Its other fields repeat these items, or say how to go on."""
    messages = [*messages_in(state["originalInput"], "user"), *state["generatedItems"]]
    return {"messages": messages, "conversationId": state.get("conversationId")}


def _gateway_line(data: JsonObject) -> JsonObject:
    """A gateway's log keeps the request in a field of its own."""
    if not data.keys().isdisjoint(_RENAMED):
        data = {_RENAMED.get(key, key): value for key, value in data.items() if value is not None}
    for key in REQUESTS:
        request = data.get(key)
        if isinstance(request, dict) and "messages" not in data and not request.keys().isdisjoint(HISTORIES):
            return request | without(data, [key])
    return data


#: A test that knows each kind of record, and the function that opens it.
_ENVELOPES = (
    (_is_inspect_sample, _inspect_sample),
    (_is_ai_sdk_call, _ai_sdk_call),
    (_is_autogen_team, _autogen_team),
    (_is_agents_state, _agents_state),
)


def opened(data: JsonObject) -> JsonObject:
    """A record with its conversation and its response under the usual names."""
    for knows, open_it in _ENVELOPES:
        if knows(data):
            return open_it(data)
    return _gateway_line(data)


def ending_of(response: Json) -> JsonObject:
    if not isinstance(response, dict):
        return {}
    choice = next(iter(objects(response.get("choices"))), response)
    if steps := objects(response.get("steps")):
        choice = steps[-1]
    found = {
        "usage": first_of(response, "totalUsage", "usage"),
        "stop_reason": first_of(choice, "finish_reason", "stop_reason", "finishReason"),
    }
    return {key: value for key, value in (found | {"error": response.get("error")}).items() if value}
