"""Searching the parts of a reply that were not read for anything that could be a call.

Agents add all sorts of keys to a reply, and most are harmless. A part is doubted for its shape or its name, and not if
it only repeats a call that was read, or describes a tool on offer.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from triage.core.cases.tool_kinds import kind_of as tool_kind
from triage.core.cases.tool_kinds import name_words
from triage.core.text import shorten
from triage.core.transcript import Call, Unread
from triage.core.values import Json, JsonObject, leaves, same
from triage.formats.chat.blocks import blocks_of
from triage.formats.chat.calls import ARGS_KEYS, NAME_KEYS, RESULT_KEYS, beside_the_call, call_id, flattened, without
from triage.formats.chat.messages import Leftover
from triage.formats.chat.payloads import literal
from triage.formats.files.fields import first_of

# Keys and types are matched as lower-case words joined by "_".
_ACT = r"(call|use|invocation|result|response|output|request|execution|run|event)s?"
_DONE = r"(called|used|invoked|run|executed|taken|made)"
_HOLDS_CALLS = re.compile(
    rf"(\w+_)?(tool|function|mcp)_?{_ACT}(_chunks|_log|_history|_{_DONE})?|(tool|function|action|call)s?_{_DONE}"
    rf"|{_DONE}_(tool|function|action)s?|calls|invocations|tool|tool_name|intermediate_steps"
)
_CALL_TYPE = re.compile(rf"(\w+_)?(tool|function)_?({_ACT}|start|end)(_\w+)?|(\w+_)?tool|tool_\w+")
#: What was wanted or allowed, or only thought, is not what was done.
_NOT_DONE = re.compile(r"(expected|reference|available|allowed|offered|enabled|disabled|suggested)(_\w+)?|tool_choice")
_THOUGHT = re.compile(r"(\w+_)?(reasoning|thinking|thought)s?(_\w+)?")
_ON_OFFER = re.compile(r"(\w+_)?(tools|functions|capabilities|permissions|tool_(names|definitions|schemas))")
_PRINTED_CALL = re.compile(r"<(tool_call|function_calls?|tool_use|invoke)\b|(ToolCall|FunctionCall|ToolUse)\w*\(")
_NAME = r"[A-Za-z][\w.-]{0,99}"
_NAME_OR_PRINTED_NAME = re.compile(rf"({_NAME})(\(.*\))?", re.DOTALL)
_LOOSE_NAME_KEYS = (*NAME_KEYS, "function", "function_name", "fn", "action", "op", "operation", "method", "command")
_LOOSE_ARGS_KEYS = (*ARGS_KEYS, "params", "kwargs", "inputs", "action_input", "payload")
#: Said under a key such as `function_call`, these are a setting.
_NO_TOOL = ("", "none", "auto", "required")
#: In data, only a provider's own spelling stands for a call to any tool.
_NESTED_TYPES = ("tool_use", "tool_call", "tool-call", "function_call")


def unread_parts(
    leftovers: Iterable[Leftover], calls: Sequence[Call], with_ids: Sequence[tuple[Json, Call]]
) -> tuple[Unread, ...]:
    """`calls` are those that the agent made. `with_ids` are all that were read, echoed ones too, with their ids."""
    search = _Search(calls, with_ids)
    found: list[Unread] = []
    for leftover in leftovers:
        if leftover.kind == "suspect" and not search.repeats(leftover.value):
            found.append(Unread(leftover.place))
        elif leftover.kind == "data":
            found += search.within_data(leftover.value, leftover.place)
        else:
            found += search.within(leftover.value, leftover.place)
    for call in calls:
        found += search.within_data([call.args, call.result], f"a call inside the call to {call.tool}")
    first_of_each: dict[str, Unread] = {}
    for part in found:
        first_of_each.setdefault(part.tool, part)
    return tuple(first_of_each.values())


def unread_in_a_log(leftovers: Iterable[Leftover], with_ids: Sequence[tuple[Json, Call]]) -> list[str]:
    """A note of each extra field of a production session that is shaped like a call, and repeats none that was read.

    Nothing is graded here and there are many sessions, so a tool's own data and mere names are not searched.
    """
    search = _Search([call for _, call in with_ids], with_ids)
    notes = []
    for leftover in leftovers:
        if leftover.kind != "extra" or not isinstance(leftover.value, dict):
            continue
        for key, value in leftover.value.items():
            if not value or not isinstance(value, dict | list):
                continue
            if any(not part.tool for part in search.within({key: value}, "", names=False)):
                message = leftover.place.partition(",")[0]
                note = f"what may be a tool call, under “{key[:60]}”"
                notes.append(f"{message}, {note}" if message.startswith("message") else note)
    return notes


@dataclass(frozen=True)
class _Search:
    calls: Sequence[Call]
    with_ids: Sequence[tuple[Json, Call]]

    def within(self, value: Json, place: str, *, names: bool = True) -> Iterator[Unread]:
        """With `names`, a bare name that reads like a writing tool's is noted too, for a ban on that very tool."""
        value = literal(value)
        if isinstance(value, str):
            if _PRINTED_CALL.search(value):
                yield Unread(place)
            elif names and "(" in value:
                yield from self._named(value, place)
        elif isinstance(value, list):
            for item in value:
                if names and isinstance(item, str) and len(name_words(item[:100])) > 1:
                    yield from self._named(item, place)
                yield from self.within(item, place, names=names)
        elif isinstance(value, dict) and value:
            if self.repeats(value):
                yield from self._keys(beside_the_call(value), place, names=names)
                yield from self.within_data([value.get(key) for key in (*ARGS_KEYS, *RESULT_KEYS)], place)
            elif _shaped_like_a_call(value):
                yield Unread(place or "its own keys")
            else:
                if tool := _possible_tool(value):
                    yield Unread(place or "its own keys", tool)
                yield from self._keys(value, place, names=names)

    def within_data(self, value: Json, place: str) -> Iterator[Unread]:
        """A batch of calls in a tool's arguments, say, or a helper agent's in its result."""
        waiting = [value]
        while waiting:
            value = waiting.pop()
            if isinstance(value, str) and value.startswith(("{", "[")):
                value = literal(value)
            if isinstance(value, list):
                waiting += value
            elif isinstance(value, dict):
                waiting += value.values()
                if value.get("type") in _NESTED_TYPES or "toolCallId" in value:
                    if not self.repeats(value):
                        yield Unread(place)
                elif value.get("role") == "tool" or not value.keys().isdisjoint(ARGS_KEYS):
                    yield from self._called_in_data(value, place)

    def _called_in_data(self, data: JsonObject, place: str) -> Iterator[Unread]:
        name = first_of(data, *NAME_KEYS, "recipient_name")
        if isinstance(name, str) and not _describes_a_tool(data) and not self.repeats(data):
            yield Unread(place, name.removeprefix("functions.")[:200])

    def _keys(self, data: JsonObject, place: str, *, names: bool) -> Iterator[Unread]:
        for key, value in data.items():
            words = _words(key)
            if _NOT_DONE.fullmatch(words) or (isinstance(value, str) and _THOUGHT.fullmatch(words)):
                continue
            inner = shorten(f"{place}, “{key}”" if place else f"“{key}”", 160)
            if _HOLDS_CALLS.fullmatch(words):
                if not self._holds_nothing_new(literal(value)):
                    yield Unread(inner)
                    continue
            elif names and isinstance(value, dict):
                yield from self._named(key, inner)
            elif names and isinstance(value, str) and (key in _LOOSE_NAME_KEYS or _is_a_pair(data)):
                yield from self._named(value, inner)
            yield from self.within(value, inner, names=names and not _ON_OFFER.fullmatch(words))

    def _named(self, text: str, place: str) -> Iterator[Unread]:
        match = _NAME_OR_PRINTED_NAME.fullmatch(text)
        if match and not self._was_called(match[1]) and tool_kind(match[1], {}) == "writes":
            yield Unread(place, match[1])

    def _holds_nothing_new(self, value: Json) -> bool:
        """A count, the names of tools whose calls were read, or those calls once more."""
        if isinstance(value, list):
            return all(map(self._holds_nothing_new, value))
        if isinstance(value, dict):
            counts = all(isinstance(leaf, int | float) for leaf in leaves(list(value.values())))
            return self.repeats(value) or (counts and all(self._was_called(key) or value[key] == 0 for key in value))
        return not isinstance(value, str) or value.lower() in _NO_TOOL or self._was_called(value)

    def _was_called(self, tool: str) -> bool:
        return any(call.tool == tool for call in self.calls)

    def repeats(self, value: Json) -> bool:
        """Whether it is a call that was read, or the result of one."""
        if not isinstance(value, dict):
            return False
        data = flattened(blocks_of(value)[0])
        name, args, given_id = first_of(data, *NAME_KEYS), literal(first_of(data, *ARGS_KEYS)), call_id(data)
        candidates = [call for one, call in self.with_ids if given_id and one == given_id]
        if name is None:
            # An "id" alone may be anything's.
            is_result = not args and not value.get("function") and call_id(without(data, ["id"])) is not None
            return is_result and bool(candidates)
        return any(call.tool == name and (not args or same(call.args, args)) for call in [*candidates, *self.calls])


def _words(key: str) -> str:
    return "_".join(name_words(key[:100]))


def _is_a_pair(data: JsonObject) -> bool:
    """A name and an object, under whatever keys."""
    return len(data) == 2 and any(isinstance(value, dict) for value in data.values())


def _shaped_like_a_call(data: JsonObject) -> bool:
    if _describes_a_tool(data):
        return False
    for key in ("type", "kind", "event", "role", "block_type", "part_kind", "run_type"):
        if isinstance(data.get(key), str) and _CALL_TYPE.fullmatch(_words(data[key])):
            return True
    if not isinstance(first_of(data, *NAME_KEYS, "function", "function_name"), str):
        return False
    return "args" in data or "arguments" in data or isinstance(data.get("input"), dict)


def _possible_tool(data: JsonObject) -> str:
    """A name beside something like arguments or a result. A model with its parameters looks the same."""
    if _describes_a_tool(data) or not any(key in data for key in (*_LOOSE_ARGS_KEYS, *RESULT_KEYS)):
        return ""
    name = first_of(data, *_LOOSE_NAME_KEYS)
    return name if isinstance(name, str) and re.fullmatch(_NAME, name) else ""


def _describes_a_tool(data: JsonObject) -> bool:
    if any(key in data for key in ("args", "arguments", "input", *RESULT_KEYS)):
        return False
    schema = first_of(data, "parameters", "input_schema", "inputSchema")
    if not isinstance(schema, dict):
        return False
    return "description" in data or "properties" in schema or schema.get("type") == "object"
