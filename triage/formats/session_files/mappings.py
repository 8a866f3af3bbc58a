"""Any other log or table, read through a mapping from its fields to the parts of a session."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from triage.core.errors import InvalidInput
from triage.core.session import SessionData
from triage.core.traffic.history import without_repeats
from triage.core.transcript import Role, calls_in
from triage.core.values import MISSING, Json, JsonObject, as_text, at_path
from triage.formats.chat.dialects import dialect_of, translated
from triage.formats.chat.feedback import Feedback
from triage.formats.chat.messages import NOT_READ, Leftover, read_messages
from triage.formats.chat.payloads import exchange, holds_messages, is_call_item, literal, messages_in, plain_message
from triage.formats.chat.transcripts import read_logged
from triage.formats.chat.unread import unread_in_a_log
from triage.formats.files.fields import object_of, objects
from triage.formats.files.times import cell_time
from triage.formats.session_files.whole_records import read_session


@dataclass(frozen=True)
class SessionPart:
    label: str
    #: What such a field is usually called, likeliest first.
    names: str


PARTS = {
    "id": SessionPart("Conversation id", "conversation_id session_id thread_id chat_id ticket_id session trace_id id"),
    "user": SessionPart(
        "What the user said",
        "user_msg user_message user_input user_query user_prompt customer_message question query prompt input "
        "inputs request",
    ),
    "reply": SessionPart(
        "What the agent answered",
        "final_answer final_response assistant_msg assistant_message assistant_response agent_response agent_reply "
        "bot_response answer response reply output actual_output completion assistant final outputs",
    ),
    "calls": SessionPart(
        "Tool calls, as a list", "tool_calls steps calls tools_called function_calls tools_used tools"
    ),
    "messages": SessionPart(
        "The whole conversation, as a list", "messages transcript conversation history chat_history"
    ),
    "role": SessionPart("Who spoke, if a row is one message", "role speaker sender author from"),
    "text": SessionPart("What they said", "content text message body utterance value"),
    "tool": SessionPart("A tool's name", "tool tool_name function_name"),
    "args": SessionPart("Its arguments", "args arguments tool_args tool_input tool_arguments"),
    "result": SessionPart("Its result", "result tool_result tool_output"),
    "started_at": SessionPart("Time", "started_at timestamp created_at start_time time ts date datetime"),
    "agent_version": SessionPart("Agent version", "agent_version version release"),
    "status": SessionPart("Status", "status outcome"),
    "rating": SessionPart("Rating or thumbs", ""),
    "error": SessionPart("Error", ""),
}
_CONTENT = ("user", "reply", "calls", "messages", "role", "text", "tool")
_KNOWN = {name for part in PARTS.values() for name in part.names.split()}
_MESSAGE_KEYS = ("tool_calls", "tool_call_id", "name", "parts", "is_error")
#: As a spreadsheet or pandas may write one.
_WHOLE_NUMBER = re.compile(r"^(\d+)\.0$")
_LIKE_MESSAGES = re.compile(r'\s*(\[\s*)?\{.*"(role|messages|choices)"\s*:', re.DOTALL)
_BROKEN = {"type": NOT_READ, "what": "messages whose JSON is cut short or broken, kept as plain text"}


def _plain(name: str) -> str:
    """`Session ID`, `sessionId` and `session_id` are one name."""
    return re.sub(r"\W+|(?<=[a-z])(?=[A-Z])", "_", name.strip()).lower()


def is_known_field(name: str) -> bool:
    return _plain(name) in _KNOWN


def checked(fields: dict[str, str]) -> dict[str, str]:
    """A mapping from parts to fields, which may be dotted paths."""
    fields = {part: path.strip() for part, path in fields.items() if path.strip()}
    if unknown := fields.keys() - PARTS.keys():
        raise InvalidInput(f'"{min(unknown)}" is not a part of a session. Use: {", ".join(PARTS)}.')
    if not _is_enough(fields):
        raise InvalidInput(
            "Say which field holds what the user said (user), or the whole conversation (messages), "
            "or else who spoke and what they said (role and text)."
        )
    return fields


def _is_enough(fields: dict[str, str]) -> bool:
    return "user" in fields or "messages" in fields or {"role", "text"} <= fields.keys()


@lru_cache(maxsize=64)
def guessed(names: tuple[str, ...]) -> dict[str, str]:
    by_name = {_plain(name): name for name in reversed(names)}
    found = {key: next((by_name[n] for n in part.names.split() if n in by_name), "") for key, part in PARTS.items()}
    unused: tuple[str, ...] = (
        ("user", "reply", "calls", "messages") if found["role"] and found["text"] else ("role", "text")
    )
    unused += () if found["tool"] else ("args", "result")
    return {part: name for part, name in found.items() if name and part not in unused}


def mapping_for(record: JsonObject, saved: Sequence[dict[str, str]]) -> dict[str, str] | None:
    """The saved mapping that fits best, unless the fields' own names say more."""
    guess = guessed(tuple(record))
    # A user's words with nothing that answers them are more likely a field that was not understood.
    sure = "user_msg" in record or guess.keys() & _CONTENT != {"user"}
    fitting = [fields for fields in (*saved, *([guess] if sure else [])) if fits(record, fields)]
    only_calls = {"role": "role", "text": "content"} if {"role", "tool_calls"} <= record.keys() else None
    return max(fitting, key=lambda fields: len(_found(record, fields).keys() & _CONTENT), default=only_calls)


def fits(record: JsonObject, fields: dict[str, str]) -> bool:
    return _is_enough(_found(record, fields))


def _found(record: JsonObject, fields: dict[str, str]) -> dict[str, str]:
    return {part: path for part, path in fields.items() if _at(record, path) is not MISSING}


def _at(record: JsonObject, path: str) -> Json:
    """A path may lead into a cell that holds JSON."""
    head, _, rest = path.partition(".")
    return record[path] if path in record else at_path(literal(record.get(head)), rest) if rest else MISSING


def field_paths(record: JsonObject, depth: int = 3) -> Iterator[tuple[str, Json]]:
    """Each field that a mapping could name, with its value."""
    for key, value in record.items():
        yield key, value
        if depth and isinstance(inner := literal(value), dict):
            yield from ((f"{key}.{path}", item) for path, item in field_paths(inner, depth - 1))


def read_row(record: JsonObject, fields: dict[str, str]) -> JsonObject:
    """One row as a piece of a session, checked, so that a bad row costs only itself."""
    values = {part: v for part, path in fields.items() if (v := _at(record, path)) not in (MISSING, None, "")}
    if _are_definitions(values.get("calls")):
        del values["calls"]
    if not (messages := _messages(values, record)):
        named = " or ".join(f'"{fields[part]}"' for part in _CONTENT if part in fields)
        raise InvalidInput(f"there is nothing in {named}")
    read_messages(messages)
    time = cell_time(values.get("started_at"), fields.get("started_at", ""))
    used = {*fields.values(), *(_MESSAGE_KEYS if "role" in values else ())}
    return {
        "id": _WHOLE_NUMBER.sub(r"\1", as_text(values.get("id", "")).strip()),
        "time": time and time.isoformat(),
        "is_message": "role" in values,
        "may_repeat": "role" not in values and ("messages" in values or _is_listed(values)),
        "messages": messages,
        "beside_the_reply": _beside_the_reply(values.get("reply")),
        "values": {part: values[part] for part in ("agent_version", "status", "rating", "error") if part in values},
        "others": {key: value for key, value in record.items() if key not in used and value not in (None, "")},
    }


def is_one_request(record: JsonObject, fields: dict[str, str]) -> bool:
    """Whether a row has all that a model was sent and its reply, and no id that is sure to be its conversation's."""
    if "user" not in fields or "reply" not in fields:
        return False
    sent = literal(_at(record, fields["user"]))
    if "id" not in fields:
        return holds_messages(sent)
    return _plain(fields["id"]) in ("id", "trace_id") and "model" in object_of(sent) and holds_messages(sent)


def is_loose_item(record: JsonObject) -> bool:
    """Whether a record is one item of a framework's history, as each is in a list or a log of them."""
    if "messages" in record:
        return False
    if dialect_of(record) or is_call_item(record):
        return True
    if record.get("type") == "reasoning":
        return "summary" in record or "content" in record
    if "role" not in record:
        return False
    return record.get("type") == "message" or isinstance(record.get("parts"), list) or "toolInvocations" in record


def loose_row(item: JsonObject, conversation: str) -> JsonObject:
    """Such an item as a row. It has no time, because the file's order is the conversation's."""
    read_messages([plain_message(one) for one in objects(translated([item]).messages)])
    row: JsonObject = {"id": conversation, "time": None, "is_message": True, "may_repeat": False}
    return row | {"messages": [item], "beside_the_reply": {}, "values": {}, "others": {}}


def _are_definitions(calls: Json) -> bool:
    """A field called "tools" may list the tools on offer, which were not called."""
    tools = [object_of(tool.get("function")) or tool for tool in objects(literal(calls))]
    is_called = any(key in tool for tool in tools for key in ("args", "arguments", "input", "result", "output"))
    return not is_called and any("description" in tool or "input_schema" in tool for tool in tools)


def _beside_the_reply(reply: Json) -> JsonObject:
    """An object of the app's own, of which only the answer is read, may list calls too."""
    return {} if holds_messages(reply := literal(reply)) else object_of(reply)


def _is_listed(values: JsonObject) -> bool:
    return any(holds_messages(literal(values.get(part))) for part in ("user", "reply"))


def _messages(values: JsonObject, record: JsonObject) -> list[Json]:
    history = literal(values.get("messages", []))
    if not isinstance(history := history.get("messages") if isinstance(history, dict) else history, list):
        raise InvalidInput("the conversation should be a JSON list of messages")
    messages = [plain_message(item) if isinstance(item, dict) else item for item in translated(history).messages]
    calls = _calls(values)
    if "role" in values:
        return messages + _one_message(values, record, calls)
    steps = [{"role": "assistant", "calls": [call]} for call in calls]
    replies = _said(values.get("reply"), "assistant")
    if steps and len(replies) > 1 and calls_in(read_messages(replies)):
        # The reply is the whole run, and the list of calls repeats it.
        steps = []
    whole = exchange(messages + _said(values.get("user"), "user"), replies)
    at = max(0, len(whole) - 1) if replies else len(whole)
    return whole[:at] + steps + whole[at:]


def _one_message(values: JsonObject, record: JsonObject, calls: list[Json]) -> list[Json]:
    own = {key: record[key] for key in _MESSAGE_KEYS if record.get(key) and not (calls and key == "tool_calls")}
    text = values.get("text")
    if isinstance(blocks := literal(text), list) and holds_messages(blocks):
        text = blocks
    message = plain_message(own | {"role": as_text(values["role"]), "content": text})
    if message["role"] != "tool":
        return [message | {"calls": calls}] if calls or message["content"] is not None or own else []
    answer = {"result": values["text"]} if "text" in values else {}
    return [{"role": "assistant", "calls": [answer | calls[0]]}] if calls and "args" in values else [message]


def _said(value: Json, role: Role) -> list[JsonObject]:
    if value is None:
        return []
    if isinstance(value, dict | list):
        return messages_in(value, role)
    if holds_messages(inner := literal(value)):
        return messages_in(inner, role)
    is_broken = isinstance(inner, str) and _LIKE_MESSAGES.match(inner)
    return [*([_BROKEN] if is_broken else []), {"role": role, "content": as_text(value)}]


def _calls(values: JsonObject) -> list[Json]:
    listed = literal(values.get("calls", []))
    if isinstance(listed, str) and not listed.lstrip().startswith(("[", "{")):
        listed = [name.strip() for name in re.split(r"[,;|\n]", listed) if name.strip()]
    elif isinstance(listed, str):
        raise InvalidInput("the tool calls are not valid JSON")
    calls = [{"tool": call} if isinstance(call, str) else call for call in _as_list(listed)]
    single: JsonObject = {part: literal(values[part]) for part in ("args", "result") if part in values}
    return calls + ([{"tool": as_text(values["tool"]), **single}] if "tool" in values else [])


def _as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]


def joined(rows: list[JsonObject]) -> SessionData:
    """The rows of one conversation, by time if all have one. An exchange that was logged twice counts once."""
    rows = sorted(rows, key=lambda row: row["time"]) if all(row["time"] for row in rows) else rows
    rows = list({as_text(place if row["is_message"] else row): row for place, row in enumerate(rows)}.values())
    values: JsonObject = {}
    others: JsonObject = {}
    feedback = Feedback()
    for row in rows:
        values, others = values | row["values"], others | row["others"]
        feedback.read_fields(object_of(row["others"].get("metadata")) | row["others"] | row["values"])
    own = {key: literal(others.pop(key)) for key in ("flags", "usage", "stop_reason") if key in others}
    session = read_session(
        {part: values.get(part) for part in ("agent_version", "status")}
        | own
        | {"id": rows[0]["id"], "started_at": rows[0]["time"]}
        | {"messages": [message for row in rows for message in row["messages"]]}
    )
    if any(row["may_repeat"] for row in rows[1:]):
        messages = without_repeats(read_logged({"messages": row["messages"]})[0].messages for row in rows)
        session = replace(session, transcript=replace(session.transcript, messages=messages))
    inner = object_of(others.pop("metadata")) if object_of(others.get("metadata")) else {}
    unmapped = [Leftover("", {key: literal(value) for key, value in others.items()})]
    unmapped += [Leftover("", row["beside_the_reply"]) for row in rows]
    notes = unread_in_a_log(unmapped, [(None, call) for call in session.transcript.calls])
    flags = tuple(dict.fromkeys((*session.flags, *feedback.flags)))
    metadata = session.metadata | others | inner | feedback.metadata
    return replace(session, metadata=metadata, flags=flags).noting(notes)
