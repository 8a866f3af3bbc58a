"""Laying out a conversation: its lines, and the stretches of a long one that are folded."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

from triage.core.likely_steps.ranking import LikelyStep
from triage.core.text import counted, first_few
from triage.core.transcript import Call, Message, calls_in

#: In messages. A conversation no longer than the first is shown whole, and so is a stretch shorter than the second.
_SHORT_CONVERSATION, _SHORTEST_FOLD = 8, 3
#: In characters.
_SHORT_MESSAGE = 300


@dataclass(frozen=True, slots=True)
class Line:
    message: Message
    at: int
    mark: LikelyStep | None
    #: Each with its place and its mark.
    calls: list[tuple[Call, str, LikelyStep | None]]

    @property
    def place(self) -> str:
        return str(self.at)


@dataclass(frozen=True, slots=True)
class Stretch:
    lines: list[Line]
    is_folded: bool

    @property
    def summary(self) -> str:
        """`12 more messages, with calls to get_order, refund`."""
        count = counted(len(self.lines), "more message")
        tools = list(dict.fromkeys(call.tool for call in calls_in(line.message for line in self.lines)))
        return f"{count}, with calls to {first_few(tools, 2)}" if tools else count


def lines_of(messages: Sequence[Message], marks: Sequence[LikelyStep]) -> list[Line]:
    by_step = {mark.mistake.step: mark for mark in marks}
    lines = []
    for at, message in enumerate(messages):
        places = [f"{at}.{position}" for position in range(len(message.calls))]
        calls = [(call, place, by_step.get(place)) for call, place in zip(message.calls, places, strict=True)]
        lines.append(Line(message, at, by_step.get(str(at)), calls))
    return lines


def folded(lines: list[Line], focus: Collection[int]) -> list[Stretch]:
    """Left open: the first request, the last two messages, and each in `focus` with what led to it and came of it."""
    if len(lines) <= _SHORT_CONVERSATION:
        return [Stretch(lines, is_folded=False)]
    shown = {*_opening(lines), len(lines) - 2, len(lines) - 1}
    for at in focus:
        shown.update(range(at - 2, at + 2))
    return _stretches(lines, shown)


def in_brief(lines: list[Line]) -> list[Stretch]:
    """Left open: the first request, the last message, and what that answers if it is short."""
    shown = {*_opening(lines), len(lines) - 1}
    if len(lines) > 1 and len(lines[-2].message.text) <= _SHORT_MESSAGE:
        shown.add(len(lines) - 2)
    return _stretches(lines, shown)


def _opening(lines: list[Line]) -> range:
    """The first request, with the instructions or greeting before it."""
    return range(1 + next((line.at for line in lines[:2] if line.message.role == "user"), 0))


def _stretches(lines: list[Line], shown: Collection[int]) -> list[Stretch]:
    stretches = []
    for is_shown, group in groupby(lines, key=lambda line: line.at in shown):
        stretch = list(group)
        stretches.append(Stretch(stretch, is_folded=not is_shown and len(stretch) >= _SHORTEST_FOLD))
    return stretches
