"""Lists of messages, in any mixture: ours, OpenAI's two, Anthropic, LangChain, Gemini, Bedrock and the AI SDK."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from triage.core.errors import InvalidInput
from triage.core.transcript import Call, Message, Role
from triage.core.values import Json, JsonObject, same
from triage.formats.chat.blocks import (
    CALL_ENDINGS,
    RESULT_ENDINGS,
    blocks_of,
    has_unread_words,
    is_media,
    is_understood,
    kind_of,
    result_of,
    texts_by_step,
    with_steps,
)
from triage.formats.chat.calls import (
    ARGS_KEYS,
    CALL_LISTS,
    NAME_KEYS,
    beside_the_call,
    call_id,
    combined,
    first_key,
    hosted_call,
    marked_failed,
    read_call,
    without,
)
from triage.formats.files.decoding import parsed
from triage.formats.files.fields import first_of, objects

_ROLES: dict[str, Role] = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "system": "system",
    "developer": "system",
}
_CONTENT_KEYS = ("content", "parts", "contents", "blocks", "refusal")
_BODY_KEYS = (*_CONTENT_KEYS, *CALL_LISTS, "function_call")
_ANSWER_KEYS = ("content", "output", "result", "response", "error", "exception", "parts", "contents", "blocks")
_DATA_KEYS = ("artifact", "structuredContent")
_TEXT_ONLY = {"role", "content"}
#: A message with one of these and no content is a model's empty reply.
_LABELS_OF_SILENCE = ("finish_reason", "finishReason", "reasoning", "reasoning_content")
_NOT_SPOKEN = ("reasoning", "compaction", "item_reference", "mcp_list_tools")
#: The type of an item that stands for something that its translator did not know. Its "what" says what that was.
NOT_READ = "golden_not_read"
NO_CALL = "a tool's result whose call is not in the log"


#: A suspect stands where a call would, and is doubted whatever its shape. Data is a tool's own: its keys say nothing.
LeftoverKind: TypeAlias = Literal["suspect", "extra", "data"]


class Leftover(NamedTuple):
    """Something that was not read, kept so that it can be searched for a call."""

    place: str
    value: Json
    kind: LeftoverKind = "extra"


def read_messages(items: Json) -> tuple[Message, ...]:
    return read_conversation(items).messages


def read_conversation(items: Json, *, whole: bool = False) -> "Conversation":
    if not isinstance(items, list):
        raise InvalidInput('"messages" should be a list')
    conversation = Conversation(whole=whole)
    for number, item in enumerate(items, 1):
        try:
            conversation.add(item)
        except InvalidInput as error:
            raise error.at(f"message {number}") from None
    return conversation


def role_of(item: JsonObject) -> str:
    return str(item.get("role") or kind_of(item)).lower().removesuffix("chunk").removesuffix("message")


def speaker_of(item: JsonObject) -> Role | None:
    return _ROLES.get(role_of(item))


def plain_item(item: JsonObject) -> JsonObject:
    """A message out of its envelope: LangChain's two serialised forms, or a `message` key."""
    if isinstance(item.get("kwargs"), dict) and isinstance(item.get("id"), list) and item["id"]:
        return {**without(item, ("kwargs", "id")), **item["kwargs"], "type": item["id"][-1]}
    is_dumped = "role" not in item and isinstance(item.get("data"), dict) and kind_of(item) not in _NOT_SPOKEN
    if is_dumped and not _clash(item, item["data"]):
        return {**without(item, ("data",)), **item["data"], "type": item.get("type")}
    if isinstance(item.get("message"), dict) and not _clash(item, item["message"]):
        role = item["message"].get("role") or role_of(item)
        return {**without(item, ("message",)), **item["message"], "role": role}
    return item


def _clash(outer: JsonObject, inner: JsonObject) -> bool:
    return any(outer.get(key) and key in inner and inner[key] != outer[key] for key in _BODY_KEYS)


def _listed_calls(item: JsonObject) -> list[list[Json]]:
    """Each list of calls that a message has."""
    if odd := [key for key in CALL_LISTS if item.get(key) and not isinstance(item[key], list)]:
        raise InvalidInput(f'"{odd[0]}" should be a list')
    lists = [item[key] for key in CALL_LISTS if item.get(key)]
    if item.get("function_call"):
        lists.append([item["function_call"]])
    if not lists and isinstance(extra := item.get("additional_kwargs"), dict):
        return _listed_calls(extra)
    return lists


@dataclass
class _Said:
    """A call as a message gives it."""

    call: Call
    id: Json
    step: int = 0

    def is_like(self, other: "_Said") -> bool:
        if self.call.tool != other.call.tool or self.id != other.id:
            return False
        return bool(self.id) or same(self.call.args, other.call.args)


@dataclass
class _Turn:
    role: Role
    content: str | None = None
    calls: list[Call] = field(default_factory=list)
    call_ids: list[Json] = field(default_factory=list)


class Conversation:
    def __init__(self, *, whole: bool = False) -> None:
        #: No other messages will come, so a result with no call is all that is known of that call.
        self._whole = whole
        self.turns: list[_Turn] = []
        #: Results of calls that these messages do not hold: the call's id, the result, and whether it failed.
        self.strays: list[tuple[Json, Json, bool]] = []
        self.leftovers: list[Leftover] = []
        #: The message's number and a few words, for each part that is left out and is neither thought nor a label.
        self.not_read: list[tuple[int, str]] = []
        self._count = 0
        self._unanswered: list[tuple[Json, _Turn, int]] = []
        #: The turn that a bare Responses call joins: calls with no result between them were made together.
        self._open: _Turn | None = None

    @property
    def messages(self) -> tuple[Message, ...]:
        return tuple(Message(turn.role, turn.content, tuple(turn.calls)) for turn in self.turns)

    @property
    def calls_with_ids(self) -> list[tuple[Json, Call]]:
        return [pair for turn in self.turns for pair in zip(turn.call_ids, turn.calls, strict=True)]

    def add(self, item: Json) -> None:
        self._count += 1
        if not isinstance(item, dict):
            raise InvalidInput('should be an object with "role" and "content"')
        if item.keys() == _TEXT_ONLY and type(item["content"]) is str and (speaker := speaker_of(item)):
            turn = self._begin(speaker, item["content"])
            self._open = turn if speaker == "assistant" else None
            return
        item = plain_item(item)
        kind = kind_of(item)
        role = role_of(item)
        is_call = kind.endswith(CALL_ENDINGS) or (kind == "function" and isinstance(item.get("function"), dict))
        if role in _ROLES and not is_call:
            self._add_message(_ROLES[role], item)
        elif kind.endswith(RESULT_ENDINGS) or (role in ("tool", "function") and not is_call):
            self._add_results(item)
        elif is_call:
            self._open = self._open or self._begin("assistant", None)
            self._add_call(self._open, self._said(hosted_call(item)))
        elif kind in _NOT_SPOKEN:
            self._leave(without(item, ("type",)))
        elif kind == NOT_READ:
            self.not_read.append((self._count, str(item.get("what"))))
            self._leave(item, kind="suspect")
        elif any(role == turn.calls[place].tool.lower() for _, turn, place in self._unanswered) and not kind:
            # Langfuse's handler for LangChain JS writes a tool's name where the role should be.
            self._add_results(item | {"name": item.get("name") or self._tool_spelt(role)})
        else:
            raise InvalidInput(f'unknown role "{role}"' if role else 'it has no "role"')

    def _tool_spelt(self, role: str) -> str:
        return next(call.tool for _, call in self.calls_with_ids if call.tool.lower() == role)

    def _leave(self, value: Json, what: str = "", *, kind: LeftoverKind = "extra") -> None:
        if value and self._whole:
            place = f"message {self._count}"
            self.leftovers.append(Leftover(f"{place}, {what}" if what else place, value, kind))

    def _begin(self, role: Role, content: str | None) -> _Turn:
        self.turns.append(_Turn(role, content))
        return self.turns[-1]

    def _add_message(self, role: Role, item: JsonObject) -> None:
        bodies = [blocks_of(item[key]) for key in _CONTENT_KEYS if item.get(key) is not None]
        results = [block for body in bodies for block in body if kind_of(block).endswith(RESULT_ENDINGS)]
        calls = self._calls_in(item, bodies)
        if calls and role != "assistant":
            raise InvalidInput(f"a {role} message cannot make tool calls")
        # A name is the speaker's, unless arguments stand beside it.
        is_speaker = isinstance(item.get("name"), str) and item.keys().isdisjoint(ARGS_KEYS)
        self._leave(without(item, ("role", "name" if is_speaker else "", *_BODY_KEYS)))
        if item.keys().isdisjoint((*_BODY_KEYS, *_LABELS_OF_SILENCE)) and not calls and len(item) > 1:
            self.not_read.append((self._count, "a message whose words are under no key that Golden knows"))
        for body in bodies:
            self._leave_blocks(body, could_call=role == "assistant")
        texts = texts_by_step(bodies)
        steps = sorted({*texts, *(said.step for said in calls)}) or ([] if results else [0])
        self._open = None
        for step in steps:
            turn = self._begin(role, "\n".join(texts[step]) if step in texts else None)
            self._open = turn if role == "assistant" and not calls else None
            for said in calls:
                if said.step == step:
                    self._add_call(turn, said)
        for result in results:
            self._answer(result)

    def _calls_in(self, item: JsonObject, bodies: list[list[JsonObject]]) -> list[_Said]:
        """A message's calls. Frameworks give the same ones in several places, and those count once."""
        places = [[self._said(call) for call in listed] for listed in _listed_calls(item)]
        for body in bodies:
            inline = [(step, block) for step, block in with_steps(body) if kind_of(block).endswith(CALL_ENDINGS)]
            places.append([self._said(block, step) for step, block in inline])
        calls: list[_Said] = []
        for place in places:
            unmatched = list(calls)
            for said in place:
                at = next((at for at, other in enumerate(unmatched) if other.is_like(said)), None)
                if at is None:
                    calls.append(said)
                    continue
                twin = unmatched.pop(at)
                twin.call, twin.step = combined(twin.call, said.call), said.step
                if not same(twin.call.args, said.call.args):
                    self._leave(said.call.to_json(), f"a second account of the call to {said.call.tool}")
        return calls

    def _said(self, data: Json, step: int = 0) -> _Said:
        call = read_call(data)
        self._leave(beside_the_call(data), f"the call to {call.tool}")
        if not step and "toolCallId" in data and type(data.get("step")) is int:
            step = data["step"]
        return _Said(call, call_id(data), step)

    def _leave_blocks(self, blocks: list[JsonObject], *, could_call: bool) -> None:
        for block in blocks:
            kind = kind_of(block)
            if kind.endswith(CALL_ENDINGS + RESULT_ENDINGS):
                continue
            what = f"a part of type “{kind[:60]}”" if kind else "a part"
            if is_media(block):
                self.not_read.append((self._count, "an image, a recording or a file, which Golden does not keep"))
            elif kind and (not is_understood(block) or has_unread_words(block)):
                self.not_read.append((self._count, what))
            if kind and not is_understood(block):
                self._leave(block, what, kind="suspect" if could_call else "extra")
            else:
                spoken = [key for key in ("type", "text", "content") if isinstance(block.get(key), str)]
                self._leave(without(block, spoken), what)

    def _add_call(self, turn: _Turn, said: _Said) -> None:
        turn.calls.append(said.call)
        turn.call_ids.append(said.id)
        if said.call.failed is None:
            self._unanswered.append((said.id, turn, len(turn.calls) - 1))

    def _add_results(self, item: JsonObject) -> None:
        blocks = blocks_of(first_of(item, *_CONTENT_KEYS))
        if len(blocks) == 1 and not call_id(item):
            blocks = _results_as_text(blocks[0]) or blocks
        wrapped = [block for block in blocks if kind_of(block).endswith(RESULT_ENDINGS)]
        if wrapped:
            self._leave_blocks(blocks, could_call=False)
            self._leave(without(item, ("role", "type", first_key(item, _CONTENT_KEYS))))
        for result in wrapped or [item]:
            self._answer(result)

    def _answer(self, data: JsonObject) -> None:
        self._open = None
        answer_key = first_key(data, _ANSWER_KEYS)
        if data.get(answer_key) == "" and data.get("error"):
            answer_key = "error"
        result, failed = result_of(data.get(answer_key)), marked_failed(data)
        self._leave(without(data, ("type", "role", *_ANSWER_KEYS, *ARGS_KEYS, *_DATA_KEYS, *_labels(data))))
        others = [key for key in (*_ANSWER_KEYS, *ARGS_KEYS, *_DATA_KEYS) if key != answer_key and data.get(key)]
        self._leave([data[key] for key in others], kind="data")
        index = self._asked_by(call_id(data), first_of(data, *NAME_KEYS))
        if index is not None:
            _, turn, place = self._unanswered.pop(index)
            turn.calls[place] = turn.calls[place].answered(result, marked_failed=failed)
        elif self._whole:
            self._add_lone_result(data, result, failed=failed)
        else:
            self.strays.append((call_id(data), result, failed))

    def _add_lone_result(self, data: JsonObject, result: Json, *, failed: bool) -> None:
        """A result shows that a call was made. If it names its tool, and no call of that tool waits, it is the call."""
        name, given_id = first_of(data, *NAME_KEYS), call_id(data)
        if given_id and any(one == given_id and name in (None, call.tool) for one, call in self.calls_with_ids):
            self._leave(result, kind="data")
            return
        waiting = [turn.calls[place].tool for _, turn, place in self._unanswered]
        if isinstance(name, str) and name and name not in waiting:
            call = read_call(data).answered(result, marked_failed=failed)
            self._add_call(self._begin("assistant", None), _Said(call, given_id))
        else:
            self.not_read.append((self._count, NO_CALL))
            self._leave({"tool_call_id": given_id}, "a result with no call", kind="suspect")

    def _asked_by(self, given_id: Json, name: Json) -> int | None:
        """The first fitting call of the latest message that has one, since logs reuse ids and some have none."""
        waiting = [
            (index, one, turn, turn.calls[place].tool) for index, (one, turn, place) in enumerate(self._unanswered)
        ]
        by_id = [(index, turn, tool) for index, one, turn, tool in waiting if given_id and one == given_id]
        no_id = [(index, turn, tool) for index, one, turn, tool in waiting if not (one and given_id)]
        for candidates in (by_id, no_id):
            fitting = [(index, turn) for index, turn, tool in candidates if _may_name(name, tool)]
            if fitting:
                return next(index for index, turn in fitting if turn is fitting[-1][1])
        if by_id:
            # The id fits and the name does not: one of the two is wrong, and which is unknown.
            self._leave({"name": name}, "a result under another name than its call's")
            return next(index for index, turn, _ in by_id if turn is by_id[-1][1])
        return None


def _results_as_text(block: JsonObject) -> list[JsonObject]:
    """The AI SDK's results, where instrumentation has made JSON text of them."""
    text = first_of(block, "text", "content")
    if not isinstance(text, str) or '"toolCallId"' not in text or len(block) > 2:
        return []
    listed = parsed(text)
    results = [one for one in objects(listed) if kind_of(one) == "tool-result"]
    return blocks_of(results) if results == listed else []


def _labels(data: JsonObject) -> list[str]:
    return [key for key in NAME_KEYS if isinstance(data.get(key), str)]


def _may_name(name: Json, tool: str) -> bool:
    return name in (None, "", tool)
