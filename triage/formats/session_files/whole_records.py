"""One record that holds a whole conversation: our own form, or a request to a model with its response."""

from datetime import datetime
from functools import reduce
from operator import add

from triage.core.errors import InvalidInput
from triage.core.session import FLAG_REASONS, MAX_ID_LENGTH, FlagData, SessionData
from triage.core.values import Json, JsonObject, as_text
from triage.formats.chat.blocks import blocks_of, text_of
from triage.formats.chat.calls import without
from triage.formats.chat.dialects import dialect_of, is_ai_sdk_result, translated
from triage.formats.chat.feedback import Feedback
from triage.formats.chat.payloads import SYSTEM_KEYS, exchange, is_message, messages_in, plain_message, system_messages
from triage.formats.chat.transcripts import read_logged
from triage.formats.chat.usage import read_usage
from triage.formats.files.fields import first_of, object_of, objects
from triage.formats.files.times import read_time

_FIELDS = {"id", "started_at", "agent_version", "status", "metadata", "flags"}
_TRANSCRIPT_FIELDS = {"messages", "final", "steps", "stop_reason", "usage", "calls_reported"}
_HISTORIES = ("messages", "input", "contents", "conversations", "conversation")
_RESPONSES = ("response", "output", "choices", "candidates", "completion")
#: Lists that are a conversation only if their items are a framework's own.
_EVENT_LISTS = ("events", "message_thread", "all_messages", "new_messages")
_REQUESTS = ("request", "body", "request_body", "llm_context")
_TIMES = ("timestamp", "created_at", "created", "start_time", "startTime", "request_created_at")
#: Gateways' names for our fields.
_RENAMED = {"response_body": "response", "error_str": "error"}
#: What Inspect keeps with a sample that only repeats its messages.
_INSPECT_REPEATS = ("input", "output", "events", "events_data", "timelines", "attachments")
_AI_SDK_RESULT = (
    "steps", "content", "text", "toolCalls", "toolResults", "response", "responseMessages", "request", "finishReason",
    "staticToolCalls", "staticToolResults", "dynamicToolCalls", "dynamicToolResults", "reasoning", "reasoningText",
    "usage", "totalUsage", "output", "_output",
)  # fmt: skip


def holds_a_conversation(data: JsonObject) -> bool:
    data = _opened(data)
    short = isinstance(data.get("steps"), list) or data.get("final") is not None
    answered = data.get("object") == "response" or ("model" in data and isinstance(data.get("input"), str))
    return short or answered or isinstance(data.get("messages"), list) or _history_key(data) is not None


def is_a_request(data: JsonObject) -> bool:
    """Whether a record is one request to a model, with its response or its failure, and so perhaps one of many."""
    if "call_type" in data or "epoch" in data:
        return "call_type" in data
    return any(data.get(key) for key in (*_RESPONSES, *_REQUESTS)) or ("model" in data and bool(data.get("error")))


def names_its_model(data: JsonObject) -> bool:
    """Whether a record has a request as it was sent, rather than an app's own account of a conversation."""
    return "model" in _opened(data)


def read_session(data: JsonObject) -> SessionData:
    """Keys that a session does not have are kept in its metadata. With no id, its id is ""."""
    data = _with_messages(_opened(data))
    transcript, notes = read_logged(data)
    if not transcript.messages:
        raise InvalidInput("the session has no messages")
    metadata = data.get("metadata") or {}
    if not isinstance(metadata, dict):
        raise InvalidInput('"metadata" should be an object')
    others = {key: value for key, value in data.items() if key not in _FIELDS and key not in _TRANSCRIPT_FIELDS}
    feedback, flags = Feedback(), data.get("flags") or []
    feedback.read_fields({key: value for key, value in metadata.items() if key != "rating"} | data)
    given = [_flag(flag) for flag in (flags if isinstance(flags, list) else [flags])]
    session = SessionData(
        id=_label(data, "id"),
        transcript=transcript,
        started_at=read_time(data.get("started_at")) or _logged_at(data),
        agent_version=_label(data, "agent_version"),
        status=_label(data, "status"),
        metadata=others | feedback.metadata | metadata,
        flags=(*given, *(flag for flag in feedback.flags if flag.reason not in {one.reason for one in given})),
    )
    return session.noting(notes) if notes else session


def _opened(data: JsonObject) -> JsonObject:
    """A record with its conversation and its response under the usual names."""
    if {"epoch", "target", "messages"} <= data.keys():
        return _inspect_sample(data)
    if is_ai_sdk_result(data) or is_ai_sdk_result(object_of(data.get("result"))):
        return _ai_sdk_call(data)
    if data.get("type") == "TeamState":
        return _autogen_team(data)
    if not data.keys().isdisjoint(_RENAMED):
        data = {_RENAMED.get(key, key): value for key, value in data.items() if value is not None}
    # A gateway's log keeps the request in a field of its own.
    for key in _REQUESTS:
        request = data.get(key)
        if isinstance(request, dict) and "messages" not in data and not request.keys().isdisjoint(_HISTORIES):
            return request | {name: value for name, value in data.items() if name != key}
    return data


def _inspect_sample(sample: JsonObject) -> JsonObject:
    """A sample's id comes again in each epoch and each log, so it cannot be the session's."""
    record = without(sample, _INSPECT_REPEATS) | {"id": sample.get("uuid"), "sample_id": sample.get("id")}
    used = [read_usage(usage) for usage in object_of(sample.get("model_usage")).values()]
    record["usage"] = reduce(add, used).to_json() if used else None
    messages = sample.get("messages") or messages_in(sample.get("input"), "user")
    record["messages"] = _with_attachments(messages, object_of(sample.get("attachments")))
    return _ending(sample.get("output")) | record


def _autogen_team(state: JsonObject) -> JsonObject:
    """The team's manager has the whole thread. Each agent's own state repeats a part of it."""
    for agent in object_of(state.get("agent_states")).values():
        if thread := object_of(agent).get("message_thread"):
            return without(state, ["agent_states"]) | {"messages": thread}
    return state


def _with_attachments(value: Json, attachments: JsonObject) -> Json:
    if isinstance(value, dict):
        return {key: _with_attachments(item, attachments) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_attachments(item, attachments) for item in value]
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments.get(value.removeprefix("attachment://"), value)
    return value


def _ai_sdk_call(data: JsonObject) -> JsonObject:
    """The options of a call, with its result beside them or under "result"."""
    result = data if is_ai_sdk_result(data) else object_of(data["result"])
    sent = first_of(data, "messages", "prompt", "input") or object_of(result.get("request")).get("body")
    rest = without(data, [*_AI_SDK_RESULT, "result", "prompt", "input"])
    return rest | {"messages": messages_in(sent, "user"), "response": result}


def _history_key(data: JsonObject) -> str | None:
    for key in _HISTORIES:
        if any(is_message(item) or "parts" in item for item in objects(data.get(key))):
            return key
    for key in _EVENT_LISTS:
        if any(map(dialect_of, objects(data.get(key)))):
            return key
    return None


def _with_messages(data: JsonObject) -> JsonObject:
    """The system prompt, the history and the response as one list, in place of the fields that held them."""
    rest = dict(data)
    key = "messages" if data.get("messages") is not None else _history_key(data) or "input"
    history = rest.pop(key, None)
    if isinstance(history, list):
        log = translated(history)
        history = [_spoken(item) for item in log.messages]
        rest = log.facts | {name: value for name, value in rest.items() if value or name not in log.facts}
    elif key == "input":
        history = messages_in(history, "user")
    else:
        return data
    system = [message for key in SYSTEM_KEYS for message in system_messages(rest.pop(key, None))]
    response = next(({key: rest.pop(key)} for key in _RESPONSES if rest.get(key) and _awaits_reply(history)), {})
    replies = messages_in(response, "assistant")
    if isinstance(rest.get("tools"), list):
        rest["tools"] = [_tool_name(tool) for tool in rest["tools"]]
    if messages := system + exchange(history, replies):
        rest["messages"] = messages
    return _ending(first_of(response, "response", "output") or response) | rest


def _tool_name(tool: Json) -> Json:
    """A tool's definition is the same in every session, and belongs in the catalogue."""
    return first_of(object_of(tool.get("function")) or tool, "name") or tool if isinstance(tool, dict) else tool


def _spoken(item: Json) -> Json:
    if not isinstance(item, dict):
        return item
    return plain_message({"role": "user"} | item if item.keys() == {"parts"} else item)


def _awaits_reply(history: list[Json]) -> bool:
    last = objects(history[-1:])
    return not last or last[0].get("role") != "assistant" or not any(map(text_of, blocks_of(last[0].get("content"))))


def _ending(response: Json) -> JsonObject:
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


def _logged_at(data: JsonObject) -> datetime | None:
    """These fields are not ours, so one that is no time is only kept."""
    try:
        return read_time(first_of(data, *_TIMES))
    except InvalidInput:
        return None


def _label(data: Json, key: str) -> str:
    text = "" if data.get(key) is None else as_text(data[key]).strip()
    if len(text) > MAX_ID_LENGTH:
        raise InvalidInput(f'"{key}" is longer than {MAX_ID_LENGTH} characters')
    return text


def _flag(data: Json) -> FlagData:
    """A reason that we do not know is still a reason to look: it becomes "other", and opens the note."""
    given = data if isinstance(data, dict) else {"reason": data}
    said, note = as_text(given.get("reason") or "other"), as_text(given.get("note") or "")
    reason = said.strip().lower().replace(" ", "_").replace("-", "_")
    if reason in FLAG_REASONS:
        return FlagData(reason, note)
    return FlagData("other", f"{said}: {note}" if note else said)
