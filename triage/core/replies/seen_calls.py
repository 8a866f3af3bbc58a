"""Joining the calls that an agent reports with those that were seen at `tools_url`."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from triage.core.transcript import Call, Message, Transcript
from triage.core.values import as_text, same

#: Where a reported call stands: (message, place in the message).
Slot = tuple[int, int]


def with_seen_calls(reply: Transcript, seen: Sequence[Call]) -> Transcript:
    """The reply with each seen call in it exactly once.

    What was seen outranks what was said: its arguments, its outcome and its order.
    """
    if not seen:
        return reply
    slots = _in_seen_order(_pair(reply.messages, seen))
    calls = [list(message.calls) for message in reply.messages]
    for index, (message, place) in slots.items():
        calls[message][place] = seen[index]
    inserted: dict[int, list[Message]] = {}
    for index in reversed([index for index in range(len(seen)) if index not in slots]):
        message, place = _slot_after(index, slots, reply.messages)
        if place:
            calls[message].insert(place, seen[index])
        else:
            inserted.setdefault(message, []).insert(0, Message("assistant", calls=(seen[index],)))
    merged: list[Message] = []
    for at, original in enumerate(reply.messages):
        merged += [*inserted.get(at, ()), replace(original, calls=tuple(calls[at]))]
    return replace(reply, messages=(*merged, *inserted.get(len(reply.messages), ())), calls_reported=True)


def _pair(messages: Sequence[Message], seen: Sequence[Call]) -> dict[int, Slot]:
    free = {(at, place): call for at, m in enumerate(messages) for place, call in enumerate(m.calls)}
    slots: dict[int, Slot] = {}
    tests: tuple[Callable[[Call, Call], bool], ...] = (lambda a, b: same(a.args, b.args), _compatible)
    for alike in tests:
        for index, call in enumerate(seen):
            twins = (slot for slot, said in free.items() if said.tool == call.tool and alike(said, call))
            if index not in slots and (slot := next(twins, None)):
                slots[index] = slot
                del free[slot]
    return slots


def _compatible(said: Call, seen: Call) -> bool:
    """Between the model and the tool, frameworks fill in defaults, drop nulls and coerce "7" to 7."""
    if said.args is None:
        return True
    if not isinstance(said.args, dict) or not isinstance(seen.args, dict):
        return False
    return all(
        value is None or (key in seen.args and as_text(value) == as_text(seen.args[key]))
        for key, value in said.args.items()
    )


def _in_seen_order(slots: dict[int, Slot]) -> dict[int, Slot]:
    """Calls of one message race, so they keep their listed order; otherwise the order of arrival wins."""
    messages = [slots[index][0] for index in sorted(slots)]
    if messages == sorted(messages):
        return slots
    return dict(zip(sorted(slots), sorted(slots.values()), strict=True))


def _slot_after(index: int, slots: dict[int, Slot], messages: Sequence[Message]) -> Slot:
    """An unreported call goes before the next reported one, else before the closing text."""
    if later := [slot for other, slot in slots.items() if other > index]:
        return min(later)
    closes_with_text = bool(messages) and not messages[-1].calls
    return len(messages) - closes_with_text, 0
