"""A transcript as an agent or a log gives it: messages, or the short form of steps and a final text."""

from collections.abc import Sequence
from dataclasses import replace

from triage.core.errors import InvalidInput
from triage.core.replies.echo import without_echo
from triage.core.replies.seen_calls import compatible_args
from triage.core.text import shorten
from triage.core.transcript import Call, Message, Routing, Transcript, Unread, calls_in
from triage.core.values import Json, JsonObject, as_text, same
from triage.formats.chat.calls import CALL_LISTS, beside_the_call, call_id, combined, read_call, without
from triage.formats.chat.messages import Leftover, read_conversation
from triage.formats.chat.unread import unread_in_a_log, unread_parts
from triage.formats.chat.usage import read_usage
from triage.formats.files.fields import first_of, object_of, objects

_OWN_KEYS = ("messages", "steps", "usage", "routed_tools", "absent_tools", "unread", *CALL_LISTS)


def read_transcript(data: Json, sent: Sequence[Message] = ()) -> Transcript:
    """An agent's reply to the conversation `sent`, with a note of each part that might hide a call."""
    reader = _Reader(data, sent)
    transcript = reader.read()
    made = without_echo(transcript, sent).calls
    unread = (*_already_noted(data), *unread_parts(reader.leftovers, made, reader.calls_with_ids))
    return replace(transcript, unread=unread)


def read_logged(data: Json) -> tuple[Transcript, list[str]]:
    """A production session's, and a note of each part that was not read. Its other keys are kept as metadata."""
    reader = _Reader(data, ())
    transcript = replace(reader.read(), routing=Routing(), state=None)
    notes = [f"message {number}, {what}" for number, what in reader.not_read]
    return transcript, notes + unread_in_a_log(reader.leftovers, reader.calls_with_ids)


class _Reader:
    def __init__(self, data: Json, sent: Sequence[Message]) -> None:
        if not isinstance(data, dict):
            given = shorten(as_text(data))
            raise InvalidInput(f'expected an object with "messages", or "final" and "steps", not {given}')
        if first_of(data, "messages", "final", "steps") is None:
            keys = shorten(", ".join(data)) or "none"
            raise InvalidInput(f'it has none of "messages", "final" and "steps" (its keys: {keys})')
        self._data, self._sent = data, sent
        conversation = read_conversation([] if data.get("messages") is None else data["messages"], whole=True)
        self._messages = list(conversation.messages)
        self.calls_with_ids = conversation.calls_with_ids
        self.not_read = conversation.not_read
        spoken = ["final"] if isinstance(data.get("final"), str) else []
        self.leftovers = [*conversation.leftovers, Leftover("", without(data, [*_OWN_KEYS, *spoken]))]
        self.leftovers.append(Leftover("“usage”", data.get("usage"), "data"))
        # Anthropic counts its own tools' calls there, under other names than the calls have.
        self.leftovers.append(Leftover("“usage”", without(object_of(data.get("usage")), ["server_tool_use"])))

    def read(self) -> Transcript:
        data, steps = self._data, self._steps()
        stop_reason = data.get("stop_reason")
        listed = bool(steps) or first_of(data, "messages", "steps") is not None
        return Transcript(
            messages=self._with_short_form(steps),
            stop_reason=None if stop_reason is None else as_text(stop_reason),
            usage=read_usage(data.get("usage")),
            calls_reported=listed and data.get("calls_reported") is not False,
            routing=_routing(data),
            state=data.get("state"),
        )

    def _steps(self) -> list[Call]:
        """The calls that are listed beside the messages, each once though several lists may hold it."""
        steps = self._listed("steps", optional=bool(self.calls_with_ids))
        for key in CALL_LISTS:
            steps += _merge(self._listed(key, optional=True), into=steps)
        return steps

    def _listed(self, key: str, *, optional: bool) -> list[Call]:
        """An optional key may mean something else, so then what is no call is left over."""
        items = self._data.get(key)
        if items is None:
            return []
        if not isinstance(items, list):
            if not optional:
                raise InvalidInput(f'"{key}" should be a list')
            self.leftovers.append(Leftover("", {key: items}))
            return []
        calls = []
        for number, item in enumerate(items, 1):
            try:
                calls.append(read_call(item))
            except InvalidInput as error:
                if not optional:
                    raise error.at(f"step {number}") from None
                self.leftovers.append(Leftover("", {key: [item]}))
            else:
                self.calls_with_ids.append((call_id(item), calls[-1]))
                self.leftovers.append(Leftover(f"“{key}”, item {number}", beside_the_call(item)))
        return calls

    def _with_short_form(self, steps: list[Call]) -> tuple[Message, ...]:
        """Both forms may come at once. Whatever the short form adds is kept, so that no call goes ungraded."""
        messages = self._messages
        final = "" if self._data.get("final") is None else as_text(self._data["final"])
        last = messages[-1] if messages else Message("user")
        # Messages that stop at the user's, and leave the answer to `final`, are history: no step is among their calls.
        is_history = last.role == "user" and bool(final)
        if steps and not is_history:
            messages, steps = self._merged(steps)
        is_new = is_history or final != Transcript(tuple(messages)).final_text
        ending = [Message("assistant", final)] if final and is_new else []
        at = len(messages) - (last.role == "assistant" and not last.calls)
        return (*messages[:at], *(Message("assistant", calls=(step,)) for step in steps), *messages[at:], *ending)

    def _merged(self, steps: list[Call]) -> tuple[list[Message], list[Call]]:
        """The messages with what the steps say of their calls, and the steps that they lack.

        A call that only echoes the history is no account of a step: the agent may have made it again.
        """
        every = calls_in(self._messages)
        own = without_echo(Transcript(tuple(self._messages)), self._sent).calls
        merged = list(own)
        new = _merge(steps, into=merged)
        if own and new and len(steps) == len(every) and not _merge(steps, into=list(every)):
            self.leftovers.append(
                Leftover("“steps”, which lists the calls of the history too", steps[0].tool, "suspect")
            )
            new = []
        by_identity = {id(call): fuller for call, fuller in zip(own, merged, strict=True)}
        messages = []
        for message in self._messages:
            messages.append(replace(message, calls=tuple(by_identity.get(id(call), call) for call in message.calls)))
        return messages, new


def _merge(calls: list[Call], *, into: list[Call]) -> list[Call]:
    """Combine each call with its other account in `into`, and give those that have none."""
    free, left = list(range(len(into))), calls
    # Exact matches go first, so that a loose one cannot take their place.
    for alike in (_same_call, _compatible_call):
        unmatched = []
        for call in left:
            at = next((at for at in free if alike(call, into[at])), None)
            if at is None:
                unmatched.append(call)
            else:
                free.remove(at)
                into[at] = combined(into[at], call)
        left = unmatched
    return left


def _same_call(one: Call, other: Call) -> bool:
    return one.tool == other.tool and same(one.args, other.args)


def _compatible_call(one: Call, other: Call) -> bool:
    return one.tool == other.tool and (compatible_args(one, other) or compatible_args(other, one))


def _already_noted(data: JsonObject) -> list[Unread]:
    """By an adapter, or by the run that wrote this transcript."""
    noted = objects(data.get("unread"))
    return [Unread(as_text(part["place"]), as_text(part.get("tool") or "")) for part in noted if part.get("place")]


def _routing(data: JsonObject) -> Routing:
    for key in ("routed_tools", "absent_tools"):
        names = [] if data.get(key) is None else data[key]
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise InvalidInput(f'"{key}" should be a list of names')
    return Routing.from_json(data)
