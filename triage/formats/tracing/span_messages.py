"""Messages that a span holds in pieces: spread over numbered attributes, or as one event each."""

import re

from triage.core.transcript import Role
from triage.core.values import Json, JsonObject
from triage.formats.chat.payloads import messages_in
from triage.formats.files.decoding import MAX_DEPTH, parsed
from triage.formats.files.fields import first_of, objects
from triage.formats.tracing.spans import Span

_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_FILLER = ("message", "tool_call", "message_content")


def flattened(attributes: JsonObject, prefix: str, role: Role) -> list[JsonObject]:
    """Messages that were spread over numbered keys."""
    start = f"{prefix}."
    spread = {key[len(start) :]: value for key, value in attributes.items() if key.startswith(start)}
    whole = parsed(attributes.get(prefix)) if prefix.startswith("llm.") else None
    messages = objects(_nested(spread or whole)) if spread or whole else []
    return [found for message in messages for found in messages_in({"role": role} | _with_calls(message), role)]


def _nested(flat: Json) -> Json:
    tree: JsonObject = {}
    for path, value in _paths(flat, ()):
        *parents, leaf = [part for part in path if part not in _FILLER][:MAX_DEPTH] or [""]
        node = tree
        for part in parents:
            if not isinstance(node.get(part), dict):
                node[part] = {}
            node = node[part]
        node[leaf] = value
    return _with_lists(tree)


def _paths(value: Json, path: tuple[str, ...]) -> list[tuple[tuple[str, ...], Json]]:
    if not isinstance(value, dict | list) or path[-1:] in (("arguments",), ("content",)):
        return [(path, _Leaf(value))]
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return [found for key, item in items for found in _paths(item, (*path, *str(key).split(".")))]


class _Leaf:
    """Keeps a value's own keys from being taken for the numbers of a list."""

    def __init__(self, value: Json) -> None:
        self.value = value


def _with_lists(node: Json) -> Json:
    if isinstance(node, _Leaf):
        return node.value
    if numbered := [key for key in node if key.isdecimal() and len(key) < 9]:
        return [_with_lists(node[key]) for key in sorted(numbered, key=int)]
    return {key: _with_lists(item) for key, item in node.items()}


def _with_calls(message: JsonObject) -> JsonObject:
    if name := message.get("function_call_name"):
        return message | {"function_call": {"name": name, "arguments": message.get("function_call_arguments_json")}}
    return message | {"content": _event_content(message["content"])} if "content" in message else message


def sent_in_events(span: Span) -> list[JsonObject]:
    return [message for name, body in _events(span) for message in _event_messages(name, body)]


def received_in_events(span: Span) -> list[JsonObject]:
    return next((_choice(body) for name, body in _events(span) if name == "gen_ai.choice"), [])


def _events(span: Span) -> list[tuple[str, JsonObject]]:
    """Pydantic AI once kept its events in an attribute."""
    kept = objects(parsed(first_of(span.attributes, "events", "all_messages_events")))
    return span.events + [(str(event.get("event.name")), event) for event in kept]


def event_attributes(span: Span) -> JsonObject:
    return {key: value for _, attributes in span.events for key, value in attributes.items()}


def _event_body(attributes: JsonObject) -> JsonObject:
    inner = parsed(first_of(attributes, "gen_ai.event.content", "event.body", "body"))
    return inner if isinstance(inner, dict) else attributes


def _event_messages(name: str, attributes: JsonObject) -> list[JsonObject]:
    if not (named := _MESSAGE_EVENT.fullmatch(name)):
        return []
    body = _event_body(attributes)
    return messages_in(body | {"role": named[1], "content": _event_content(body.get("content"))}, "user")


def _event_content(content: Json) -> Json:
    """Blocks given as JSON text are parsed. Any other text is what was said."""
    blocks = objects(parsed(content)) if isinstance(content, str) and content.startswith("[{") else []
    known = {"type", "text", "toolUse", "toolResult"}
    return blocks if blocks and all(known & block.keys() for block in blocks) else content


def _choice(attributes: JsonObject) -> list[JsonObject]:
    body = _event_body(attributes)
    said = first_of(body, "message", "content")
    message = said if isinstance(said, dict) else parsed(said) if str(said).startswith('{"') else None
    if not isinstance(message, dict) or not message.keys() & {"role", "content", "tool_calls"}:
        message = {"content": _event_content(said)}
    return messages_in({"tool_calls": body.get("tool_calls"), **message, "role": "assistant"}, "assistant")
