"""A sign that one step went wrong."""

import enum
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from triage.core.drafting.mistakes import Mistake
from triage.core.transcript import Call, Message


class SignKind(enum.IntEnum):
    """The most telling first. What changed a record comes before what only failed or was said."""

    BROKEN_RULE = enum.auto()
    FALSE_SUCCESS = enum.auto()
    VALUE_FROM_NOWHERE = enum.auto()
    CORRECTED = enum.auto()
    WRITE = enum.auto()
    #: A value from nowhere, in a call that changed nothing.
    GUESS = enum.auto()
    FAILED_WRITE = enum.auto()
    NO_ACTION = enum.auto()
    HAND_OVER = enum.auto()
    LAST_ANSWER = enum.auto()


@dataclass(frozen=True)
class Sign:
    kind: SignKind
    reason: str
    #: The step, and the mistake that promotion starts from there.
    mistake: Mistake


class PlacedCall(NamedTuple):
    message: int
    position: int
    call: Call


def placed_calls(messages: Sequence[Message]) -> Iterator[PlacedCall]:
    for at, message in enumerate(messages):
        for position, call in enumerate(message.calls):
            yield PlacedCall(at, position, call)
