"""Messages that a span holds in pieces: spread over numbered attributes, or as one event each."""

import re

from triage.core.transcript import Role
from triage.core.values import Json, JsonObject
from triage.formats.chat.payloads import messages_in
from triage.formats.files.decoding import MAX_DEPTH, parsed
from triage.formats.files.fields import first_of, objects, present
from triage.formats.tracing.spans import LOGGED_AT, Span

_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_FILLER = ("message", "tool_call", "message_content")
_BLOCK_KEYS = {"type", "text", "toolUse", "toolResult"}


def flattened(attributes: JsonObject, prefix: str, role: Role) -> list[JsonObject]:
    """Messages that were spread over numbered keys."""
    start = f"{prefix}."
    source: Json = {key.removeprefix(start): value for key, value in attributes.items() if key.startswith(start)}
    if not source and prefix.startswith("llm."):
        source = parsed(attributes.get(prefix))
    if not source:
        return []
    messages = []
    for message in objects(_nested(source)):
        messages += messages_in({"role": role} | _with_calls(message), role)
    return messages


def _nested(flat: Json) -> Json:
    """The objects and lists that dotted keys such as `0.message.role` stand for."""
    tree: JsonObject = {}
    for path, value in _paths(flat, ()):
        parts = [part for part in path if part not in _FILLER]
        *parents, leaf = parts[:MAX_DEPTH] or [""]
        node = tree
        for part in parents:
            if not isinstance(node.get(part), dict):
                node[part] = {}
            node = node[part]
        node[leaf] = value
    return _with_lists(tree)


def _paths(value: Json, path: tuple[str, ...]) -> list[tuple[tuple[str, ...], Json]]:
    """Each leaf with the keys that lead to it. Arguments and content are leaves, whatever they hold."""
    if not isinstance(value, dict | list) or path[-1:] in (("arguments",), ("content",)):
        return [(path, _Leaf(value))]
    items = value.items() if isinstance(value, dict) else enumerate(value)
    leaves = []
    for key, item in items:
        leaves += _paths(item, (*path, *str(key).split(".")))
    return leaves


class _Leaf:
    """Keeps a value's own keys from being taken for the numbers of a list."""

    def __init__(self, value: Json) -> None:
        self.value = value


def _with_lists(node: Json) -> Json:
    """The tree, with a list in place of each object whose keys are numbers."""
    if isinstance(node, _Leaf):
        return node.value
    numbered = [key for key in node if key.isdecimal() and len(key) < 9]
    if numbered:
        return [_with_lists(node[key]) for key in sorted(numbered, key=int)]
    return {key: _with_lists(item) for key, item in node.items()}


def _with_calls(message: JsonObject) -> JsonObject:
    if name := message.get("function_call_name"):
        return message | {"function_call": {"name": name, "arguments": message.get("function_call_arguments_json")}}
    if "content" in message:
        return message | {"content": _event_content(message["content"])}
    return message


def sent_in_events(span: Span) -> list[JsonObject]:
    messages = []
    for name, attributes in _events(span):
        messages += _event_messages(name, attributes)
    return messages


def received_in_events(span: Span) -> list[JsonObject]:
    for name, attributes in _events(span):
        if name == "gen_ai.choice":
            return _choice(attributes)
    return []


def _events(span: Span) -> list[tuple[str, JsonObject]]:
    """The span's events, with those that older versions of Pydantic AI keep in an attribute."""
    kept = objects(parsed(first_of(span.attributes, "events", "all_messages_events")))
    events = span.events
    if any(LOGGED_AT in attributes for _, attributes in events):
        events = _last_request(events)
    return events + [(str(event.get("event.name")), event) for event in kept]


def _last_request(events: list[tuple[str, JsonObject]]) -> list[tuple[str, JsonObject]]:
    """Log events come in any order. If several requests were made in one span, the last repeats the others."""
    request: list[tuple[str, JsonObject]] = []
    is_answered = False
    for name, attributes in sorted(events, key=lambda event: _logged_at(event[1])):
        if is_answered and _MESSAGE_EVENT.fullmatch(name):
            request, is_answered = [], False
        is_answered = is_answered or name == "gen_ai.choice"
        request.append((name, attributes))
    return request


def _logged_at(attributes: JsonObject) -> int:
    time = attributes.get(LOGGED_AT)
    return time if isinstance(time, int) else 0


def event_attributes(span: Span) -> JsonObject:
    merged: JsonObject = {}
    for _, attributes in span.events:
        merged |= attributes
    return merged


def _event_body(attributes: JsonObject) -> JsonObject:
    inner = parsed(first_of(attributes, "gen_ai.event.content", "event.body", "body"))
    return inner if isinstance(inner, dict) else attributes


def _event_messages(name: str, attributes: JsonObject) -> list[JsonObject]:
    named = _MESSAGE_EVENT.fullmatch(name)
    if not named:
        return []
    body = _event_body(attributes)
    if isinstance(content := body.get("content"), dict) and "parts" in content:
        # Google's instrumentation logs each message of the history whole, as the user's.
        return messages_in({"role": named[1]} | present(content), "user")
    return messages_in(body | {"role": named[1], "content": _event_content(body.get("content"))}, "user")


def _event_content(content: Json) -> Json:
    """Blocks given as JSON text are parsed. Any other text is what was said."""
    if not isinstance(content, str) or not content.startswith("[{"):
        return content
    blocks = objects(parsed(content))
    if blocks and all(block.keys() & _BLOCK_KEYS for block in blocks):
        return blocks
    return content


def _choice(attributes: JsonObject) -> list[JsonObject]:
    body = _event_body(attributes)
    said = first_of(body, "message", "content")
    message = said
    if isinstance(said, str) and said.startswith('{"'):
        message = parsed(said)
    if not isinstance(message, dict) or not message.keys() & {"role", "content", "tool_calls", "parts"}:
        message = {"content": _event_content(said)}
    return messages_in({"tool_calls": body.get("tool_calls"), **message, "role": "assistant"}, "assistant")
