"""Lists of messages: ours, OpenAI chat, OpenAI Responses, Anthropic, LangChain, Gemini and Bedrock, in any mixture."""

from dataclasses import dataclass, field, replace

from triage.core.errors import InvalidInput
from triage.core.transcript import Call, Message, Role
from triage.core.values import Json, JsonObject, as_text
from triage.formats.chat.blocks import CALL_ENDINGS, RESULT_ENDINGS, blocks_of, kind_of, result_of, text_of
from triage.formats.files.decoding import parsed
from triage.formats.files.fields import first_of

_ROLES: dict[str, Role] = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "system": "system",
    "developer": "system",
}
_CALL_LISTS = ("calls", "tool_calls", "toolCalls", "invalid_tool_calls")
_TEXT_ONLY = {"role", "content"}
_NOT_SPOKEN = ("reasoning", "compaction", "item_reference", "mcp_list_tools")


def read_messages(items: Json) -> tuple[Message, ...]:
    if not isinstance(items, list):
        raise InvalidInput('"messages" should be a list')
    conversation = Conversation()
    for number, item in enumerate(items, 1):
        try:
            conversation.add(item)
        except InvalidInput as error:
            raise error.at(f"message {number}") from None
    return tuple(Message(turn.role, turn.content, tuple(turn.calls)) for turn in conversation.turns)


def read_call(data: Json) -> Call:
    """A call, with its outcome if that is recorded on the call itself."""
    if not isinstance(data, dict):
        raise InvalidInput("a tool call should be an object")
    if isinstance(inner := first_of(data, "function", "custom"), dict):
        data = data | inner
    name = first_of(data, "tool", "name", "tool_name", "toolName")
    if not isinstance(name, str) or not name:
        raise InvalidInput("a tool call has no tool name")
    args = first_of(data, "args", "arguments", "input", "parameters")
    call = Call(name, {} if args == "" else parsed(args), no_fixture=data.get("no_fixture") is True)
    result = first_of(data, "result", "output")
    if data.get("error") and result is None:
        result = data["error"]
    if _marked_failed(data) or result is not None or "result" in data or data.get("failed") is False:
        call = call.answered(parsed(result), marked_failed=_marked_failed(data))
        return replace(call, from_backend=True) if data.get("from_backend") is True else call
    return call


def role_of(item: JsonObject) -> str:
    return str(item.get("role") or kind_of(item)).lower().removesuffix("chunk").removesuffix("message")


def _marked_failed(data: JsonObject) -> bool:
    return any(map(data.get, ("failed", "is_error", "isError", "error"))) or data.get("status") in ("error", "failed")


def _unwrap(item: JsonObject) -> JsonObject:
    """LangChain's two serialised forms, as a plain message."""
    if isinstance(item.get("kwargs"), dict) and isinstance(item.get("id"), list) and item["id"]:
        return {**item["kwargs"], "type": item["id"][-1]}
    if isinstance(item.get("data"), dict) and "role" not in item:
        return {**item["data"], "type": item.get("type")}
    return item


def _calls_in(item: JsonObject, blocks: list[JsonObject]) -> list[Json]:
    """A message's calls. LangChain gives the same ones in several places, so repeats by id count once."""
    if item.keys() == _TEXT_ONLY and type(item["content"]) is str:
        return []
    if odd := [key for key in _CALL_LISTS if item.get(key) and not isinstance(item[key], list)]:
        raise InvalidInput(f'"{odd[0]}" should be a list')
    listed = [call for key in _CALL_LISTS for call in item.get(key) or ()]
    if item.get("function_call"):
        listed.append(item["function_call"])
    if not listed and isinstance(extra := item.get("additional_kwargs"), dict):
        listed = _calls_in(extra, [])
    ids = [_call_id(call) for call in listed if isinstance(call, dict)]
    inline = [block for block in blocks if kind_of(block).endswith(CALL_ENDINGS)]
    return listed + [block for block in inline if _call_id(block) not in ids]


def _call_id(data: JsonObject) -> Json:
    return first_of(data, "tool_call_id", "tool_use_id", "toolCallId", "call_id", "id")


@dataclass
class _Turn:
    role: Role
    content: str | None = None
    calls: list[Call] = field(default_factory=list)
    call_ids: list[Json] = field(default_factory=list)


class Conversation:
    def __init__(self) -> None:
        self.turns: list[_Turn] = []
        #: Results of calls that these messages do not hold: the call's id, the result, and whether it failed.
        self.strays: list[tuple[Json, Json, bool]] = []
        self._unanswered: list[tuple[Json, _Turn, int]] = []
        #: The turn that a bare Responses call joins: calls with no result between them were made together.
        self._open: _Turn | None = None

    def add(self, item: Json) -> None:
        if not isinstance(item, dict):
            raise InvalidInput('should be an object with "role" and "content"')
        if item.keys() == _TEXT_ONLY and type(item["content"]) is str and item["role"] in ("user", "system"):
            self._open = None
            self._begin(item["role"], item["content"])
            return
        item = _unwrap(item)
        kind = kind_of(item)
        role = role_of(item)
        if role in _ROLES:
            self._add_message(_ROLES[role], item)
        elif role in ("tool", "function") or kind.endswith(RESULT_ENDINGS):
            wrapped = [b for b in blocks_of(first_of(item, "content", "parts")) if kind_of(b).endswith(RESULT_ENDINGS)]
            for result in wrapped or [item]:
                self._answer(result)
        elif kind.endswith(CALL_ENDINGS):
            self._open = self._open or self._begin("assistant", None)
            self._add_call(self._open, {"name": kind.removesuffix("_call"), "input": item.get("action")} | item)
        elif kind not in _NOT_SPOKEN:
            raise InvalidInput(f'unknown role "{role}"' if role else 'it has no "role"')

    def _begin(self, role: Role, content: str | None) -> _Turn:
        self.turns.append(_Turn(role, content))
        return self.turns[-1]

    def _add_message(self, role: Role, item: JsonObject) -> None:
        blocks = blocks_of(first_of(item, "content", "parts", "refusal"))
        texts = [text for block in blocks if (text := text_of(block)) is not None]
        texts += [as_text(block) for block in blocks if not kind_of(block) and "text" not in block]
        results = [block for block in blocks if kind_of(block).endswith(RESULT_ENDINGS)]
        calls = _calls_in(item, blocks)
        if calls and role != "assistant":
            raise InvalidInput(f"a {role} message cannot make tool calls")
        self._open = None
        if texts or calls or not results:
            turn = self._begin(role, "\n".join(texts) if texts else None)
            self._open = turn if role == "assistant" and not calls else None
            for call in calls:
                self._add_call(turn, call)
        for result in results:
            self._answer(result)

    def _add_call(self, turn: _Turn, data: Json) -> None:
        turn.calls.append(read_call(data))
        turn.call_ids.append(_call_id(data))
        if turn.calls[-1].failed is None:
            self._unanswered.append((_call_id(data), turn, len(turn.calls) - 1))

    def _answer(self, data: JsonObject) -> None:
        self._open = None
        result = result_of(first_of(data, "content", "output", "result", "response", "error", "parts"))
        if (index := self._asked_by(_call_id(data), data.get("name"))) is None:
            self.strays.append((_call_id(data), result, _marked_failed(data)))
            return
        _, turn, place = self._unanswered.pop(index)
        turn.calls[place] = turn.calls[place].answered(result, marked_failed=_marked_failed(data))

    def _asked_by(self, call_id: Json, name: Json) -> int | None:
        """The latest unanswered call with this id, since logs reuse ids. With no ids, the next in line."""
        waiting = list(enumerate(self._unanswered))
        if call_id and (exact := [index for index, (one, _, _) in waiting if one == call_id]):
            return exact[-1]
        fitting = [
            (index, turn)
            for index, (one, turn, place) in waiting
            if not (one and call_id) and name in (None, turn.calls[place].tool)
        ]
        return next((index for index, turn in fitting if turn is fitting[-1][1]), None)
