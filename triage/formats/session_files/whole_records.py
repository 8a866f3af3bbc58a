"""One record that holds a whole conversation: our own form, or a request to a model with its response."""

from datetime import datetime

from triage.core.errors import InvalidInput
from triage.core.session import FLAG_REASONS, MAX_ID_LENGTH, FlagData, SessionData
from triage.core.values import Json, JsonObject, as_text
from triage.formats.chat.blocks import blocks_of, text_of
from triage.formats.chat.dialects import dialect_of, translated
from triage.formats.chat.feedback import Feedback
from triage.formats.chat.messages import plain_item
from triage.formats.chat.payloads import SYSTEM_KEYS, exchange, is_message, messages_in, plain_message, system_messages
from triage.formats.chat.transcripts import read_logged
from triage.formats.files.fields import first_of, object_of, objects
from triage.formats.files.times import read_time
from triage.formats.session_files.envelopes import HISTORIES, REQUESTS, ending_of, opened

_FIELDS = {"id", "started_at", "agent_version", "status", "metadata", "flags"}
_TRANSCRIPT_FIELDS = {"messages", "final", "steps", "stop_reason", "usage", "calls_reported"}
_RESPONSES = ("response", "output", "choices", "candidates", "completion")
#: Lists that are a conversation only if their items are a framework's own.
_EVENT_LISTS = ("events", "message_thread", "all_messages", "new_messages")
_TIMES = ("timestamp", "created_at", "created", "start_time", "startTime", "request_created_at")


def holds_a_conversation(data: JsonObject) -> bool:
    data = opened(data)
    short = isinstance(data.get("steps"), list) or data.get("final") is not None
    answered = data.get("object") == "response" or ("model" in data and isinstance(data.get("input"), str))
    return short or answered or isinstance(data.get("messages"), list) or _history_key(data) is not None


def is_a_request(data: JsonObject) -> bool:
    """Whether a record is one request to a model, with its response or its failure, and so perhaps one of many."""
    if "call_type" in data or "epoch" in data:
        return "call_type" in data
    return any(data.get(key) for key in (*_RESPONSES, *REQUESTS)) or ("model" in data and bool(data.get("error")))


def names_its_model(data: JsonObject) -> bool:
    """Whether a record has a request as it was sent, rather than an app's own account of a conversation."""
    return "model" in opened(data)


def read_session(data: JsonObject) -> SessionData:
    """Keys that a session does not have are kept in its metadata. With no id, its id is ""."""
    if "embedding" in as_text(data.get("call_type")):
        raise InvalidInput("it is a request for embeddings, and no conversation")
    data = _with_messages(opened(data))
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


def _history_key(data: JsonObject) -> str | None:
    for key in HISTORIES:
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
    response = next(({key: rest.pop(key)} for key in _RESPONSES if _is_news(rest.get(key), history)), {})
    replies = messages_in(response, "assistant")
    if isinstance(rest.get("tools"), list):
        rest["tools"] = [_tool_name(tool) for tool in rest["tools"]]
    if messages := system + exchange(history, replies):
        rest["messages"] = messages
    return ending_of(first_of(response, "response", "output") or response) | rest


def _tool_name(tool: Json) -> Json:
    """A tool's definition is the same in every session, and belongs in the catalogue."""
    return first_of(object_of(tool.get("function")) or tool, "name") or tool if isinstance(tool, dict) else tool


def _spoken(item: Json) -> Json:
    if not isinstance(item, dict):
        return item
    return plain_message({"role": "user"} | item if item.keys() == {"parts"} else item)


def _is_news(response: Json, history: list[Json]) -> bool:
    """Whether a response adds to the history. If that ends in the agent's words, only a provider's other words do."""
    if not response:
        return False
    last = objects(history[-1:])
    if not last or last[0].get("role") != "assistant" or not _words(last):
        return True
    is_a_providers = isinstance(response, dict) and ("choices" in response or response.get("type") == "message")
    return is_a_providers and _words(messages_in(response, "assistant")) not in _words(last)


def _words(messages: list[JsonObject]) -> str:
    blocks = blocks_of([plain_item(message).get("content") for message in messages])
    return "".join(text_of(block) or "" for block in blocks).strip()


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
