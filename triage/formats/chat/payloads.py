"""What was sent to a model or came back from it, in any provider's wrapping, as a list of message objects."""

import re

from triage.core.transcript import Role
from triage.core.values import MISSING, Json, JsonObject, as_text
from triage.formats.chat.blocks import CALL_ENDINGS, RESULT_ENDINGS, blocks_of, kind_of, result_of, text_of
from triage.formats.chat.dialects import ai_sdk_messages, dialect_of, is_ai_sdk_result, translated, unknown_item
from triage.formats.chat.messages import plain_item, speaker_of
from triage.formats.files.decoding import parsed, python_literal
from triage.formats.files.fields import first_of, objects

#: What instrumentation writes in place of content that it was told to hide.
HIDDEN = ("__REDACTED__", "<not specified>")
#: Where a request has its system prompt, if that is not among the messages.
SYSTEM_KEYS = ("system", "instructions", "system_instruction", "systemInstruction")

_ALTERNATIVES = ("choices", "candidates", "generations")
_LISTS = ("messages", "contents", "conversations", "conversation", "chat_history")
_INNER = {
    "user": ("input", "prompt", "new_message", "message", "user_input", "user_message", "query", "question", "task"),
    "assistant": ("output", "message", "completion", "answer", "response", "final_output", "result", "raw"),
}
_ALSO_INNER = ("text", "content", "inputs", "outputs", "body", "kwargs", "args")
#: Where Bedrock's invocation logs have the request and the response.
_LOGGED_BODIES = ("inputBodyJson", "outputBodyJson")
_ITEM_TYPES = re.compile(r"message|human|ai|system|tool|reasoning|constructor|\w+Message(Chunk)?")
_ROLE_NAMES = {"gpt": "assistant", "bot": "assistant", "chatbot": "assistant", "agent": "assistant", "customer": "user"}
_SPEAKERS = ("user", "human", "system", "assistant", "ai")
_PLAIN_ROLES = ("user", "assistant", "tool", "system")
_PLAIN_KEYS = {"role", "content", "parts", "tool_calls", "finish_reason"}
_MAX_LITERAL = 100_000


def messages_in(payload: Json, role: Role) -> list[JsonObject]:
    """Text and blocks that name no speaker are taken to be by `role`."""
    value = parsed(payload)
    if isinstance(value, list) and value:
        if all(map(_is_plain, value)):
            return value
        if any(map(dialect_of, value)):
            return [plain_message(item) for item in objects(translated(value).messages)]
        if all(map(_is_call, value)) and role == "assistant":
            return [{"role": role, "tool_calls": [_plain_call(call) for call in value]}]
        if all(map(_is_block, value)):
            return [{"role": role, "content": value}]
        if len(value) == 2 and value[0] in _SPEAKERS:
            return [{"role": value[0], "content": value[1]}]
        return [message for item in value for message in messages_in(item, role)]
    if isinstance(value, dict) and value:
        return _from_object(value, role)
    if value in (None, "", [], {}, *HIDDEN):
        return []
    return [{"role": role, "content": value if isinstance(value, str) else as_text(payload)}]


def is_message(item: JsonObject) -> bool:
    kind = kind_of(item)
    if item.get("role") or _ITEM_TYPES.fullmatch(kind) or {"from", "value"} <= item.keys():
        return True
    return is_call_item(item) or dialect_of(item) is not None


def is_call_item(item: JsonObject) -> bool:
    """A call or a result that stands among the messages, as in OpenAI's Responses, rather than inside one."""
    kind = kind_of(item)
    if not kind.endswith(CALL_ENDINGS + RESULT_ENDINGS):
        return False
    return (
        "call_id" in item or "callId" in item or (kind.endswith("_call") and kind != "tool_call" and "status" in item)
    )


def holds_messages(value: Json) -> bool:
    """Whether JSON that a cell holds is a model's request or reply. Other JSON is what was said."""
    if isinstance(value, list):
        return bool(value) and all(holds_messages(item) or _is_content(item) for item in value)
    if not isinstance(value, dict):
        return False
    if is_message(value) or is_ai_sdk_result(value) or value.get("object") == "response":
        return True
    keys = (*_LISTS, *_ALTERNATIVES, *_LOGGED_BODIES, "input", "output", "message", "content")
    return any(holds_messages(value.get(key)) for key in keys)


def _is_content(item: Json) -> bool:
    if isinstance(item, list):
        return len(item) == 2 and item[0] in _SPEAKERS
    return isinstance(item, dict) and (kind_of(item) in ("text", "tool_use", "tool-call") or "parts" in item)


def exchange(sent: list[Json], received: list[JsonObject]) -> list[Json]:
    """What was sent and what came back, once. Some frameworks give the whole conversation as their output."""
    echoed = _user_texts(received)
    asked = _user_texts(sent) if echoed else []
    if not asked or asked[-1] not in echoed:
        return [*sent, *received]
    if len(echoed) >= len(asked):
        has_system = any(_speaker(item) == "system" for item in received)
        return [*(item for item in sent if _speaker(item) == "system" and not has_system), *received]
    questions = [at for at, item in enumerate(sent) if _user_texts([item])]
    return [*sent[: questions[-len(echoed)]], *received]


def _speaker(item: Json) -> Role | None:
    return speaker_of(plain_item(item)) if isinstance(item, dict) else None


def _user_texts(items: list[Json]) -> list[str]:
    texts = []
    for item in items:
        if _speaker(item) == "user":
            blocks = blocks_of(first_of(plain_item(item), "content", "parts"))
            texts.append("".join(text_of(block) or "" for block in blocks).strip())
    return [text for text in texts if text]


def _from_object(data: JsonObject, role: Role) -> list[JsonObject]:
    if dialect_of(data):
        return messages_in([data], role)
    if is_ai_sdk_result(data):
        return ai_sdk_messages(data)
    if is_message(data):
        return [] if _offers_a_tool(data) else [plain_message(data)]
    if data.get("object") == "chat.completion.chunk":
        return [unknown_item("a piece of a stream", data["object"])]
    if isinstance(options := first_of(data, *_ALTERNATIVES), list):
        return messages_in(options[:1], role)
    system = _system(data) if role == "user" else []
    if first_of(data, "tool_calls", "toolCalls", "function_call") or "parts" in data:
        calls: JsonObject = {key: parsed(data[key]) for key in ("tool_calls", "toolCalls") if key in data}
        return [{"content": data.get("text"), **data, **calls, "role": role}]
    for key in (*_LISTS, *_INNER[role], *_ALSO_INNER, *_LOGGED_BODIES):
        if data.get(key) and (found := messages_in(data[key], role)):
            latest = messages_in(data.get("input"), role) if key == "chat_history" else []
            return system + found + latest
    empty = any(key in data for key in (*_LISTS, "output", "args"))
    return [] if empty else [{"role": role, "content": as_text(data)}]


def _system(request: JsonObject) -> list[JsonObject]:
    config = request["config"] if isinstance(request.get("config"), dict) else {}
    return system_messages(first_of(request | config, *SYSTEM_KEYS))


def system_messages(said: Json) -> list[JsonObject]:
    value = parsed(said) if said else None
    value = first_of(value, "parts", "content") if isinstance(value, dict) else value
    return [{"role": "system", "content": value}] if value else []


def plain_message(item: JsonObject) -> JsonObject:
    """A message with the usual names for its speaker and its text."""
    if "from" in item and "value" in item:
        item = {"role": item["from"], "content": item["value"]}
    if isinstance(role := item.get("role"), str):
        role = role.strip().lower().removeprefix("messagerole.")
        item = item | {"role": _ROLE_NAMES.get(role, role)}
    if first_of(item, "content", "parts") is None and (said := first_of(item, "text", "blocks", "contents")):
        item = item | {"content": said}
    if "content" not in item and isinstance(item.get("message"), str):
        item = item | {"content": item["message"]}
    if isinstance(item.get("tool_calls"), str):
        item = item | {"tool_calls": literal(item["tool_calls"])}
    return item | {"content": None} if item.get("content") in HIDDEN else item


def _offers_a_tool(item: JsonObject) -> bool:
    """Langfuse lists the tools on offer among the messages."""
    content = item.get("content")
    described = isinstance(content, dict) and (content.get("type") == "function" or "input_schema" in content)
    return item.get("role") == "tool" and described and "tool_call_id" not in item


def _is_plain(item: Json) -> bool:
    """Most messages need nothing done to them."""
    if type(item) is not dict or item.get("role") not in _PLAIN_ROLES or type(item.get("tool_calls")) is str:
        return False
    content = item.get("content")
    return (type(content) is str and content not in HIDDEN) or (content is None and item.keys() <= _PLAIN_KEYS)


def _is_block(item: Json) -> bool:
    typed = isinstance(item, dict) and "type" in item and not is_message(item)
    return typed and "message" not in item and "Generation" not in kind_of(item)


def _is_call(item: Json) -> bool:
    if not isinstance(item, dict) or is_message(item) or kind_of(item).endswith(RESULT_ENDINGS):
        return False
    return any(key in item for key in ("toolName", "tool.name", "function")) or {"name", "arguments"} <= item.keys()


def _plain_call(call: JsonObject) -> JsonObject:
    return {key.removeprefix("tool."): value for key, value in call.items()}


def literal(value: Json) -> Json:
    """`parsed`, and also an object or a list as Python prints one."""
    value = parsed(value)
    if not isinstance(value, str) or not value.startswith(("{'", "[{'")) or len(value) > _MAX_LITERAL:
        return value
    return value if (found := python_literal(value)) is MISSING else found


def tool_arguments(payload: Json) -> Json:
    """Without the wrapping that decorators and LangChain put around them."""
    value = literal(payload)
    if not isinstance(value, dict):
        return None if value in HIDDEN else value
    if "input_str" in value:
        return tool_arguments(value.get("inputs") or value["input_str"])
    if isinstance(value.get("kwargs"), dict) and "args" in value:
        given = value["args"]
        return value["kwargs"] if not given else given[0] if _one_object(given) and not value["kwargs"] else value
    if value.get("type") == "tool_call" and "args" in value:
        return value["args"]
    inner = literal(value["input"]) if value.keys() == {"input"} else None
    return inner if isinstance(inner, dict) else value


def _one_object(items: Json) -> bool:
    return isinstance(items, list) and len(items) == 1 and isinstance(items[0], dict)


def tool_outcome(payload: Json) -> tuple[Json, bool, Json]:
    """A tool's result without LangChain's or MCP's wrapping, whether that says it failed, and the call's id."""
    value = parsed(payload)
    if not isinstance(value, dict):
        return None if value in HIDDEN else result_of(value), False, None
    if "output" in value and value.keys() <= {"output", "kwargs"}:
        return tool_outcome(value["output"])
    inner = first_of(value, "kwargs", "data")
    message = inner if isinstance(inner, dict) and "tool_call_id" in inner else value
    if "content" in message and ("tool_call_id" in message or "isError" in message or "is_error" in message):
        failed = message.get("status") == "error" or bool(first_of(message, "isError", "is_error"))
        return result_of(message["content"]), failed, message.get("tool_call_id")
    return value, False, None
