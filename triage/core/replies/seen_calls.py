"""Joining the calls that an agent reports with those that were seen at `tools_url`."""

from collections.abc import Sequence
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
    slots = _in_seen_order(_pair_with_reported(reply.messages, seen))
    calls = [list(message.calls) for message in reply.messages]
    for index, (at, place) in slots.items():
        calls[at][place] = seen[index]

    # The calls that the agent did not report go in last first, so that none moves a slot that is still needed.
    messages_before: dict[int, list[Message]] = {}
    for index in reversed(range(len(seen))):
        if index in slots:
            continue
        at, place = _slot_for_unreported(index, slots, reply.messages)
        if place > 0:
            calls[at].insert(place, seen[index])
        else:
            messages_before.setdefault(at, []).insert(0, Message("assistant", calls=(seen[index],)))

    merged: list[Message] = []
    for at, message in enumerate(reply.messages):
        merged += messages_before.get(at, [])
        merged.append(replace(message, calls=tuple(calls[at])))
    merged += messages_before.get(len(reply.messages), [])
    return replace(reply, messages=tuple(merged), calls_reported=True)


def _pair_with_reported(messages: Sequence[Message], seen: Sequence[Call]) -> dict[int, Slot]:
    """For each seen call that the agent also reported, by its index, where the report stands."""
    unpaired: dict[Slot, Call] = {}
    for at, message in enumerate(messages):
        for place, call in enumerate(message.calls):
            unpaired[at, place] = call

    slots: dict[int, Slot] = {}
    # Exact matches go first, so that a loose one cannot take their report.
    for args_match in (_same_args, compatible_args):
        for index, call in enumerate(seen):
            if index in slots:
                continue
            for slot, reported in unpaired.items():
                if reported.tool == call.tool and args_match(reported, call):
                    slots[index] = slot
                    del unpaired[slot]
                    break
    return slots


def _same_args(reported: Call, seen: Call) -> bool:
    return same(reported.args, seen.args)


def compatible_args(reported: Call, seen: Call) -> bool:
    """Whether the reported arguments could have become the seen ones.

    Between the model and the tool, frameworks fill in defaults, drop nulls and coerce "7" to 7.
    """
    if reported.args is None:
        return True
    if not isinstance(reported.args, dict) or not isinstance(seen.args, dict):
        return False
    for key, value in reported.args.items():
        if value is None:
            continue
        if key not in seen.args or as_text(value) != as_text(seen.args[key]):
            return False
    return True


def _in_seen_order(slots: dict[int, Slot]) -> dict[int, Slot]:
    """The slots, dealt out again in order of arrival if the agent reported its messages in another order.

    Calls of one message race each other, so their order of arrival alone is no reason to move them.
    """
    indexes = sorted(slots)
    messages = [slots[index][0] for index in indexes]
    if messages == sorted(messages):
        return slots
    return dict(zip(indexes, sorted(slots.values()), strict=True))


def _slot_for_unreported(index: int, slots: dict[int, Slot], messages: Sequence[Message]) -> Slot:
    """Where an unreported call goes: before the next reported one, or else before the closing text."""
    later = [slot for other, slot in slots.items() if other > index]
    if later:
        return min(later)
    if messages and not messages[-1].calls:
        return len(messages) - 1, 0
    return len(messages), 0
