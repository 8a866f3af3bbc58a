"""One conversation from many views of it.

A call shows in the reply that asked for it, in the span that ran it and in every later prompt, and each of
those may be recorded twice. So messages are taken apart into pieces, each a text or a call, and a piece that
is already in the conversation is merged with it.
"""

import re
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal

from triage.core.errors import InvalidInput
from triage.core.transcript import Call, Message, Role
from triage.core.values import Json, JsonObject, as_text
from triage.formats.chat.calls import call_id as id_of_call
from triage.formats.chat.calls import read_call
from triage.formats.chat.messages import NO_CALL, Conversation
from triage.formats.chat.printed import split_printed_calls
from triage.formats.tracing.spans import Span

#: Pydantic AI has a model give its structured answer as a call to this, which is never run.
ANSWER_TOOL = "final_result"
#: A model stops short of its stop word, and some frameworks add that word when they repeat the reply.
_STOP_WORD = re.compile(r"\s*(```)?\s*(</?\w+>|Observation:)?\s*")


@dataclass(slots=True, eq=False)
class _Piece:
    """One text or one call."""

    role: Role
    text: str
    call: Call | None
    call_id: Json
    #: Pieces of one message share this.
    message_key: object
    #: Where and when it was first seen.
    span: Span
    seen_at: int
    source: Literal["prompt", "reply", "tool"]
    #: For a call, the span that ran it.
    run_by: Span | None = None
    #: Whether it was seen in a model's reply, and not only in a prompt's history.
    in_a_reply: bool = False

    def is_like(self, other: "_Piece") -> bool:
        """Whether the two could be records of the same text or call."""
        if self.call is None and other.call is None:
            return self.role == other.role and (self.text.strip() == other.text.strip() or self._is_echoed_by(other))
        if self.call is None or other.call is None:
            return False
        if self.call.tool != other.call.tool:
            return False
        if self.call_id and other.call_id:
            return bool(self.call_id == other.call_id)
        if not self.call.args or not other.call.args:
            return True
        return bool(self.call.args == other.call.args)

    def _is_echoed_by(self, other: "_Piece") -> bool:
        if self.source != "reply" or other.source != "prompt" or not other.text.startswith(self.text):
            return False
        return bool(_STOP_WORD.fullmatch(other.text, len(self.text)))

    def as_message(self) -> Message:
        if self.call is None:
            return Message(self.role, self.text)
        if self.call.tool == ANSWER_TOOL and self.call.failed is None and not self.run_by:
            return Message("assistant", as_text(self.call.args))
        return Message("assistant", None, (self.call,))

    def absorb(self, other: "_Piece") -> None:
        """Take in what another record of the same call adds."""
        if not self.call or not other.call:
            return
        self.call_id = self.call_id or other.call_id
        self.call = _merge_calls(self.call, other.call)
        if self.source == "tool":
            # A tool's span does not say which calls were asked for together.
            self.message_key = other.message_key


def _best_args(preferred: Call, other: Call) -> Json:
    """The first call's arguments, unless they are broken, empty or missing and the other has some."""
    if preferred.args == {} and isinstance(other.args, dict):
        return other.args
    if isinstance(preferred.args, dict) or other.args is None:
        return preferred.args
    return other.args


def _merge_calls(call: Call, other: Call) -> Call:
    """The call, with what it lacks filled in from another record of it. It failed if either says so."""
    args = _best_args(call, other)
    if other.failed is None or other is call:
        return call if args is call.args else replace(call, args=args)
    result = other.result if call.result is None else call.result
    return Call(call.tool, args, result, call.failed or other.failed)


class Deduplicator:
    """Builds a conversation from prompts, replies and tool runs, given in the order in which they happened.

    With `calls_only`, a prompt's or a reply's texts are left out.
    """

    def __init__(self) -> None:
        self._pieces: list[_Piece] = []
        self._last_prompt: tuple[list[JsonObject], Conversation] = [], Conversation()
        #: What could not be read.
        self.problems: list[str] = []
        #: Results in prompts for which no call was found by its id.
        self._strays: list[Json] = []

    def not_read(self) -> list[str]:
        """A note of each kind of thing that was left out."""
        results = [piece.call.result for piece in self._pieces if piece.call]
        is_lost = any(result is not None and result not in results for result in self._strays)
        return [*self.problems, NO_CALL] if is_lost else self.problems

    def prompt(self, span: Span, items: list[JsonObject], *, calls_only: bool = False) -> None:
        """Add the messages that were sent to a model. Only the first system prompt is kept."""
        pieces = self._read_pieces(span, items, span.start, "prompt", calls_only)
        if any(piece.role == "system" for piece in self._pieces):
            pieces = [piece for piece in pieces if piece.role != "system"]
        request = self._own_request(pieces, span)

        def may_match(old: _Piece, new: _Piece) -> bool:
            # The same words in an earlier trace were another turn.
            return new is not request or old.span.trace_id == span.trace_id

        self._align(pieces, may_match)

    def reply(self, span: Span, items: list[JsonObject], *, calls_only: bool = False) -> bool:
        """Add what a model answered. Gives False if another span has already recorded this very reply."""
        pieces = self._read_pieces(span, items, max(span.start, span.end), "reply", calls_only)
        if any(piece.role == "user" for piece in pieces):
            # This is the whole conversation, which some frameworks give as their output.
            self._align(pieces, lambda old, new: True)
            return True
        placed = self._align(pieces, lambda old, new: _came_during(old, span))
        is_repeat = bool(placed) and all(piece.in_a_reply for piece in placed)
        for piece in placed:
            piece.in_a_reply = True
        return not is_repeat

    def run(self, span: Span, call_id: Json, call: Call, around: set[str]) -> None:
        """Add a call that a tool's span ran. `around` holds the ids of the spans that this one is inside."""
        new = _Piece("assistant", "", call, call_id, object(), span, span.start, "tool", run_by=span)
        old = self._find_same_run(new, around) or self._find_request_for(new)
        if old is None:
            self._pieces.append(new)
        elif old.call:
            # The model's record has the better name and arguments, and the tool's the better outcome.
            as_asked = replace(call, tool=old.call.tool, args=_best_args(old.call, call))
            old.call = _merge_calls(as_asked, old.call)
            old.call_id = old.call_id or call_id
            old.run_by = old.run_by or span

    def messages(self) -> list[tuple[Message, str]]:
        """The messages, each with the trace in which it happened, or "" if it is history from before them all."""
        pieces = sorted(self._pieces, key=lambda piece: piece.role != "system")
        history_length = _history_length(pieces)
        messages: list[tuple[Message, str]] = []
        for at, piece in enumerate(pieces):
            message = piece.as_message()
            continues_last = at > 0 and piece.message_key is pieces[at - 1].message_key
            if message.calls and continues_last:
                last, trace_id = messages[-1]
                messages[-1] = replace(last, calls=last.calls + message.calls), trace_id
            elif at < history_length:
                messages.append((message, ""))
            else:
                messages.append((message, piece.span.trace_id))
        return messages

    def _read_pieces(
        self, span: Span, items: list[JsonObject], seen_at: int, source: Literal["prompt", "reply"], calls_only: bool
    ) -> list[_Piece]:
        conversation = self._read_conversation(items, source)
        pieces = []
        for turn in conversation.turns:
            message_key = object()
            text, calls = turn.content, list(zip(turn.calls, turn.call_ids, strict=True))
            if text and turn.role == "assistant" and not calls:
                text, printed = split_printed_calls(text)
                calls = [(read_call(call), id_of_call(call)) for call in printed]
            if text and not text.isspace() and not calls_only:
                pieces.append(_Piece(turn.role, text, None, None, message_key, span, seen_at, source))
            for call, call_id in calls:
                pieces.append(_Piece("assistant", "", call, call_id, message_key, span, seen_at, source))
        for call_id, result, failed in conversation.strays:
            self._attach_result(call_id, result, failed)
        return pieces

    def _read_conversation(self, items: list[JsonObject], source: str) -> Conversation:
        """Parse the messages. A prompt is mostly the last one and a little more, so parsing goes on from there."""
        already_read, conversation = self._last_prompt
        if source != "prompt" or items[: len(already_read)] != already_read:
            already_read, conversation = [], Conversation()
        for item in items[len(already_read) :]:
            try:
                conversation.add(item)
            except InvalidInput as error:
                self.problems.append(f"a message that could not be read: {error}")
        self.problems += [what for _, what in conversation.not_read]
        conversation.not_read.clear()
        if source == "prompt":
            self._last_prompt = items, conversation
        return conversation

    def _own_request(self, prompt: list[_Piece], span: Span) -> _Piece | None:
        """The user's message that this span's trace answers, if the prompt has it."""
        from_user = [piece for piece in prompt if piece.role == "user"]
        if not from_user:
            return None
        last = from_user[-1]
        if last is prompt[-1]:
            return last
        for old in self._pieces:
            if old.span.trace_id == span.trace_id and last.is_like(old):
                return last
        return None

    def _attach_result(self, call_id: Json, result: Json, failed: bool) -> None:
        """Give a result to the latest call with its id. A prompt that continues a stored response lacks the calls."""
        for piece in reversed(self._pieces):
            if call_id and piece.call and piece.call_id == call_id:
                piece.call = _merge_calls(piece.call, piece.call.answered(result, marked_failed=failed))
                return
        self._strays.append(result)

    def _align(self, pieces: list[_Piece], may_match: Callable[[_Piece, _Piece], bool]) -> list[_Piece]:
        """Merge the pieces that are known and add the rest, in order. Gives each as it is in the conversation."""
        known = self._pieces
        # The place after the furthest match so far.
        cursor = 0
        # A set that keeps its order.
        placed: dict[_Piece, None] = {}
        # New pieces, which go in before the next match.
        unmatched: list[_Piece] = []
        for new in pieces:
            found = self._find_match(new, cursor, placed, may_match)
            if found is None:
                unmatched.append(new)
                placed[new] = None
                continue
            placed[known[found]] = None
            known[found].absorb(new)
            if found < cursor:
                continue
            if _is_rewording(unmatched, known[cursor:found]):
                unmatched = []
            known[found:found] = unmatched
            cursor = found + len(unmatched) + 1
            unmatched = []
        known.extend(unmatched)
        return list(placed)

    def _find_match(
        self, new: _Piece, cursor: int, taken: Container[_Piece], may_match: Callable[[_Piece, _Piece], bool]
    ) -> int | None:
        """The place of the first known piece, from the cursor on, of which `new` is another record."""
        places: Iterable[int] = range(cursor, len(self._pieces))
        if new.call:
            # Calls made together may have been run, and so first seen, in any order.
            places = chain(places, range(cursor))
        for at in places:
            old = self._pieces[at]
            if old.is_like(new) and old not in taken and may_match(old, new):
                return at
        return None

    def _find_same_run(self, new: _Piece, around: set[str]) -> _Piece | None:
        """The call that another span has already run, when two instrumentations record one run."""
        assert new.call
        for old in reversed(self._pieces):
            if not old.call or not old.run_by or old.run_by.trace_id != new.span.trace_id:
                continue
            if old.call_id and new.call_id:
                # Some models use an id again, so the runs must overlap too.
                if old.call_id == new.call_id and new.span.start < old.run_by.end:
                    return old
            elif old.run_by.id in around and old.call.tool == new.call.tool:
                return old
        return None

    def _find_request_for(self, new: _Piece) -> _Piece | None:
        """The best fit among the calls that no span has run: by id, or else by name and arguments, or else by one."""
        assert new.call
        not_run = [(old, old.call) for old in self._pieces if old.call and not old.run_by]
        if new.call_id:
            for old, _ in reversed(not_run):
                if old.call_id == new.call_id:
                    return old
        loose_fit = None
        for old, call in not_run:
            has_another_id = old.call_id and new.call_id
            was_answered_earlier = call.failed is not None and old.seen_at < new.seen_at
            if old.span.trace_id != new.span.trace_id or has_another_id or was_answered_earlier:
                continue
            same_name = call.tool == new.call.tool
            same_args = call.args == new.call.args
            if same_name and same_args:
                return old
            if loose_fit is None and (same_name or (same_args and new.call.args)):
                loose_fit = old
        return loose_fit


def _history_length(pieces: list[_Piece]) -> int:
    """How many pieces come before the user's message on which the agent was first seen to act."""
    last_request = 0
    for at, piece in enumerate(pieces):
        if piece.in_a_reply or piece.run_by:
            break
        if piece.role == "user":
            last_request = at
    return last_request


def _is_rewording(new: list[_Piece], skipped: list[_Piece]) -> bool:
    """Whether a history only tells an earlier turn in other words, as when a prompt's padding is left out."""
    if not new or any(piece.call for piece in new):
        return False
    trace_id = new[0].span.trace_id
    earlier_roles = [old.role for old in skipped if old.role != "system" and old.span.trace_id != trace_id]
    return earlier_roles == [piece.role for piece in new]


def _came_during(piece: _Piece, span: Span) -> bool:
    """Whether another span of the same trace showed this piece after `span` began."""
    if piece.span is span or piece.span.trace_id != span.trace_id:
        return False
    if piece.seen_at == span.start:
        # A reply that ended just as this span began belongs to the request before.
        return piece.source != "reply"
    return piece.seen_at > span.start
