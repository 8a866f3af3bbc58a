"""One conversation from many views of it.

A call shows in the reply that asked for it, in the span that ran it and in every later prompt, and each of
those may be recorded twice. So messages are taken apart into pieces, each a text or a call, and a piece that
is already in the conversation is merged with it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal

from triage.core.errors import InvalidInput
from triage.core.transcript import Call, Message, Role
from triage.core.values import Json, JsonObject, as_text
from triage.formats.chat.messages import Conversation
from triage.formats.tracing.spans import Span

#: Pydantic AI has a model give its structured answer as a call to this, which is never run.
_ANSWER_TOOL = "final_result"


@dataclass(slots=True, eq=False)
class _Piece:
    role: Role
    text: str
    call: Call | None
    call_id: Json
    #: Pieces of one message share this.
    message: object
    #: Where and when it was first seen.
    span: Span
    at: int
    source: Literal["prompt", "reply", "tool"]
    run_by: Span | None = None
    replied: bool = False

    def is_like(self, other: "_Piece") -> bool:
        if self.call is None or other.call is None:
            return self.call is other.call and self.role == other.role and self.text.strip() == other.text.strip()
        if self.call_id and other.call_id:
            return bool(self.call_id == other.call_id) and self.call.tool == other.call.tool
        known = self.call.args is not None and other.call.args is not None
        return self.call.tool == other.call.tool and (not known or self.call.args == other.call.args)

    def as_message(self) -> Message:
        if self.call is None:
            return Message(self.role, self.text)
        if self.call.tool == _ANSWER_TOOL and self.call.failed is None and not self.run_by:
            return Message("assistant", as_text(self.call.args))
        return Message("assistant", None, (self.call,))

    def absorb(self, other: "_Piece") -> None:
        if self.call and other.call:
            self.call_id, self.call = self.call_id or other.call_id, _merged(self.call, other.call)
            if self.source == "tool":
                self.message = other.message


def _merged(call: Call, other: Call) -> Call:
    args = call.args if isinstance(call.args, dict) or other.args is None else other.args
    if other.failed is None or other is call:
        return call if args is call.args else replace(call, args=args)
    return Call(call.tool, args, other.result if call.result is None else call.result, call.failed or other.failed)


class Weaver:
    """Is told of prompts, replies and tool runs in the order in which they happened."""

    def __init__(self) -> None:
        self._pieces: list[_Piece] = []
        self._last_prompt: tuple[list[JsonObject], Conversation] = [], Conversation()
        #: What could not be read.
        self.problems: list[str] = []

    def prompt(self, span: Span, items: list[JsonObject], *, calls_only: bool = False) -> None:
        pieces = self._read(span, items, span.start, "prompt", calls_only)
        if any(piece.role == "system" for piece in self._pieces):
            pieces = [piece for piece in pieces if piece.role != "system"]
        newest = self._own_request(pieces, span)
        self._align(pieces, lambda old, new: new is not newest or old.span.trace_id == span.trace_id)

    def reply(self, span: Span, items: list[JsonObject], *, calls_only: bool = False) -> bool:
        """False if another span has already recorded this very reply."""
        pieces = self._read(span, items, max(span.start, span.end), "reply", calls_only)
        if any(piece.role == "user" for piece in pieces):
            self._align(pieces, lambda old, new: True)
            return True
        placed = self._align(pieces, lambda old, new: _came_during(old, span))
        repeat = bool(placed) and all(piece.replied for piece in placed)
        for piece in placed:
            piece.replied = True
        return not repeat

    def run(self, span: Span, call_id: Json, call: Call, around: set[str]) -> None:
        """`around` holds the ids of the spans that this one is inside."""
        new = _Piece("assistant", "", call, call_id, object(), span, span.start, "tool", run_by=span)
        if (old := self._run_already(new, around) or self._asked_for(new)) is None:
            self._pieces.append(new)
        elif old.call:
            asked = old.call.args if isinstance(old.call.args, dict) or call.args is None else call.args
            old.call = _merged(replace(call, tool=old.call.tool, args=asked), old.call)
            old.call_id, old.run_by = old.call_id or call_id, old.run_by or span

    def messages(self) -> list[tuple[Message, str]]:
        """Each with the trace in which it happened, or "" if it is history from before the first of them."""
        pieces = sorted(self._pieces, key=lambda piece: piece.role != "system")
        acted = next((n for n, piece in enumerate(pieces) if piece.replied or piece.run_by), len(pieces))
        asked = max((n for n, piece in enumerate(pieces[:acted]) if piece.role == "user"), default=0)
        messages: list[tuple[Message, str]] = []
        for n, piece in enumerate(pieces):
            message = piece.as_message()
            if message.calls and n and piece.message is pieces[n - 1].message:
                last, trace_id = messages[-1]
                messages[-1] = replace(last, calls=last.calls + message.calls), trace_id
            else:
                messages.append((message, piece.span.trace_id if n >= asked else ""))
        return messages

    def _read(
        self, span: Span, items: list[JsonObject], at: int, source: Literal["prompt", "reply"], calls_only: bool
    ) -> list[_Piece]:
        conversation, pieces = self._conversation(items, source), []
        for turn in conversation.turns:
            mark = object()
            if turn.content and not turn.content.isspace() and not calls_only:
                pieces.append(_Piece(turn.role, turn.content, None, None, mark, span, at, source))
            for call, call_id in zip(turn.calls, turn.call_ids, strict=True):
                pieces.append(_Piece("assistant", "", call, call_id, mark, span, at, source))
        for call_id, result, failed in conversation.strays:
            self._answer(call_id, result, failed)
        return pieces

    def _conversation(self, items: list[JsonObject], source: str) -> Conversation:
        """A prompt is mostly the last one and a little more, so reading goes on from there."""
        read, conversation = self._last_prompt
        if source != "prompt" or items[: len(read)] != read:
            read, conversation = [], Conversation()
        for item in items[len(read) :]:
            try:
                conversation.add(item)
            except InvalidInput as error:
                self.problems.append(str(error))
        if source == "prompt":
            self._last_prompt = items, conversation
        return conversation

    def _own_request(self, prompt: list[_Piece], span: Span) -> _Piece | None:
        """The user's message that this trace answers. The same words in an earlier trace were another turn."""
        last = next((piece for piece in reversed(prompt) if piece.role == "user"), None)
        own = (old for old in self._pieces if old.span.trace_id == span.trace_id)
        return last if last and (last is prompt[-1] or any(map(last.is_like, own))) else None

    def _answer(self, call_id: Json, result: Json, failed: bool) -> None:
        """A prompt that continues a stored response holds results without their calls."""
        for piece in reversed(self._pieces if call_id else []):
            if piece.call and piece.call_id == call_id:
                piece.call = _merged(piece.call, piece.call.answered(result, marked_failed=failed))
                return

    def _align(self, pieces: list[_Piece], may_be: Callable[[_Piece, _Piece], bool]) -> list[_Piece]:
        """Merge the pieces that are known and add the rest, in order. Gives each as it is in the conversation."""
        known, at = self._pieces, 0
        placed: dict[_Piece, None] = {}
        waiting: list[_Piece] = []
        for new in pieces:
            # Calls made together may have been run, and so first seen, in any order.
            for found in chain(range(at, len(known)), range(at if new.call else 0)):
                if (old := known[found]).is_like(new) and old not in placed and may_be(old, new):
                    break
            else:
                waiting.append(new)
                placed[new] = None
                continue
            placed[known[found]] = None
            known[found].absorb(new)
            if found >= at:
                waiting = [] if _rewords(waiting, known[at:found]) else waiting
                known[found:found], at, waiting = waiting, found + len(waiting) + 1, []
        known += waiting
        return list(placed)

    def _run_already(self, new: _Piece, around: set[str]) -> _Piece | None:
        for old in reversed(self._pieces):
            if old.run_by and old.call and new.call and old.run_by.trace_id == new.span.trace_id:
                same_id = bool(new.call_id) and old.call_id == new.call_id and new.span.start < old.run_by.end
                inside = old.run_by.id in around and old.call.tool == new.call.tool
                if same_id or (inside and not (old.call_id and new.call_id)):
                    return old
        return None

    def _asked_for(self, new: _Piece) -> _Piece | None:
        """The best fit among this trace's calls that no span has run: by id, then arguments, then name."""
        assert new.call
        waiting = [(old, old.call) for old in self._pieces if old.call and not old.run_by]
        if new.call_id and (same := [old for old, _ in waiting if old.call_id == new.call_id]):
            return same[-1]
        fits = [
            (old, call.tool == new.call.tool, call.args == new.call.args)
            for old, call in waiting
            if old.span.trace_id == new.span.trace_id
            and not (old.call_id and new.call_id)
            and (call.failed is None or old.at >= new.at)
        ]
        exact = (old for old, name, args in fits if name and args)
        loose = (old for old, name, args in fits if name or (args and new.call.args))
        return next(exact, None) or next(loose, None)


def _rewords(new: list[_Piece], skipped: list[_Piece]) -> bool:
    """Whether a history only tells an earlier turn in other words, as when a prompt's padding is left out."""
    if not new or any(piece.call for piece in new):
        return False
    earlier = [old.role for old in skipped if old.role != "system" and old.span.trace_id != new[0].span.trace_id]
    return earlier == [piece.role for piece in new]


def _came_during(piece: _Piece, span: Span) -> bool:
    tied = piece.at == span.start and piece.source != "reply"
    return piece.span is not span and piece.span.trace_id == span.trace_id and (piece.at > span.start or tied)
