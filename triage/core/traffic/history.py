"""One conversation from records that each repeat some of what came before, as requests to a model do."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from triage.core.transcript import Message
from triage.core.values import same


@dataclass(slots=True)
class _Piece:
    """A message with one text or one call, since logs differ in which of those they put together."""

    message: Message
    continues_last: bool

    def is_like(self, other: "_Piece") -> bool:
        mine, theirs = self.message, other.message
        if mine.calls and theirs.calls:
            return mine.calls[0].tool == theirs.calls[0].tool and same(mine.calls[0].args, theirs.calls[0].args)
        return mine.role == theirs.role and mine.text.strip() == theirs.text.strip()


#: What the user said, and all that the agent did about it.
_Turn: TypeAlias = list[_Piece]


def without_repeats(records: Iterable[Sequence[Message]]) -> tuple[Message, ...]:
    """The records come in order. A history may be whole or a window, and may lack its calls or add their results."""
    system: list[Message] = []
    known: list[_Turn] = []
    for record in records:
        system = system or [message for message in record if message.role == "system"]
        turns = _turns(record)
        start, length = _overlap(known, turns)
        for offset in range(length):
            _merge(known[start + offset], turns[offset])
        known += turns[length:]

    messages = list(system)
    for turn in known:
        for piece in turn:
            if piece.continues_last and messages and messages[-1].role == "assistant":
                messages[-1] = replace(messages[-1], calls=messages[-1].calls + piece.message.calls)
            else:
                messages.append(piece.message)
    return tuple(messages)


def _turns(messages: Sequence[Message]) -> list[_Turn]:
    turns: list[_Turn] = []
    for message in messages:
        if message.role == "system" or not (message.text or message.calls):
            continue
        if message.role == "user" or not turns:
            turns.append([])
        if message.text:
            turns[-1].append(_Piece(Message(message.role, message.content), False))
        for number, call in enumerate(message.calls):
            turns[-1].append(_Piece(Message("assistant", None, (call,)), bool(number or message.text)))
    return turns


def _overlap(known: list[_Turn], turns: list[_Turn]) -> tuple[int, int]:
    """Where in `known` a record's first turns are told already, and how many of them."""
    if len(turns) == 1:
        goes_on = bool(known) and _goes_on(known[-1], turns[0])
        return len(known) - 1, int(goes_on)
    best = (0, 0, 0)
    for start in range(len(known)):
        length = shared = 0
        for old, new in zip(known[start:], turns, strict=False):
            is_own_turn = new is turns[-1]
            # A record's last turn is its news, unless it carries on the last one or answers it again.
            if not old[0].is_like(new[0]) or (is_own_turn and old is not known[-1]):
                break
            length += 1
            shared += _shared(old, new)
        best = max(best, (shared - length, length, start))
    return best[2], best[1]


def _goes_on(old: _Turn, new: _Turn) -> bool:
    """Whether a record of one turn is more of the last turn. Otherwise the user has said the same words again."""
    if not old[0].is_like(new[0]):
        return False
    is_unfinished = len(old) == 1 or bool(old[-1].message.calls)
    return _shared(old, new) == len(old) and (is_unfinished or len(new) > len(old))


def _shared(old: _Turn, new: _Turn) -> int:
    return sum(any(map(piece.is_like, new)) for piece in old)


def _merge(turn: _Turn, again: _Turn) -> None:
    """Add to a turn what another account of it has besides, in its place."""
    cursor = 0
    unmatched: list[_Piece] = []
    for new in again:
        found = next((at for at in range(cursor, len(turn)) if turn[at].is_like(new)), None)
        if found is None:
            unmatched.append(new)
            continue
        if new.message.calls and turn[found].message.calls[0].failed is None:
            turn[found].message = new.message
        turn[found:found] = unmatched
        cursor = found + len(unmatched) + 1
        unmatched = []
    turn += unmatched
