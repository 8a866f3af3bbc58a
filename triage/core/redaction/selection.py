"""Text that a person selected to be redacted. It is remembered by a keyed fingerprint, never as itself."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from triage.core.errors import InvalidInput
from triage.core.redaction.hits import Hit, Replaced, fold, joins, occurrences, substitute
from triage.core.redaction.names import WORD
from triage.core.redaction.stand_ins import StandIns, bare
from triage.core.session import FlagData, SessionData
from triage.core.values import Json, leaves, map_leaves

MAX_LENGTH = 500


class Selected(NamedTuple):
    length: int
    fingerprint: str


def remember(text: str, stand_ins: StandIns) -> Selected:
    if not 2 <= len(bare(text)) <= len(text) <= MAX_LENGTH:
        raise InvalidInput(f"Select from 2 to {MAX_LENGTH} characters, with letters or digits among them.")
    return Selected(len(text), stand_ins.fingerprint(fold(text)))


def recall(session: SessionData, selections: Iterable[Selected], stand_ins: StandIns) -> Iterator[str]:
    """The selected texts that this session holds, found by trying each place where one could begin."""
    texts = {fold(str(leaf)) for leaf in leaves(session.to_json(), keys=True)}
    for length, fingerprint in selections:
        windows = {t[at : at + length] for t in texts for at in range(len(t) - length + 1) if not joins(t, at)}
        yield from (window for window in windows if stand_ins.fingerprint(window) == fingerprint)


class Hiding:
    """Replaces one text as whole words, in any case. Roles, tool names and the session's id stay."""

    def __init__(self, text: str, stand_ins: StandIns) -> None:
        self._needles, self._stand_ins = [fold(text)], stand_ins
        self._tally: Counter[tuple[str, str]] = Counter()

    @property
    def replaced(self) -> list[Replaced]:
        return [Replaced(kind, made, times) for (kind, made), times in self._tally.items()]

    def session(self, session: SessionData) -> SessionData:
        change = self.value
        messages = tuple(
            replace(
                message,
                content=change(message.content),
                calls=tuple(replace(c, args=change(c.args), result=change(c.result)) for c in message.calls),
            )
            for message in session.transcript.messages
        )
        return replace(
            session,
            id=self.text(session.id),
            transcript=replace(
                session.transcript, messages=messages, stop_reason=change(session.transcript.stop_reason)
            ),
            agent_version=change(session.agent_version),
            status=change(session.status),
            metadata=change(session.metadata),
            flags=tuple(FlagData(flag.reason, change(flag.note)) for flag in session.flags),
        )

    def value(self, value: Json) -> Json:
        return map_leaves(value, self._leaf)

    def _leaf(self, leaf: Json) -> Json:
        if type(leaf) in (int, float) and (made := self.text(str(leaf))) != str(leaf):
            return type(leaf)(made) if re.fullmatch(r"-?\d+(\.\d+)?", made) else made
        return self.text(leaf) if isinstance(leaf, str) else leaf

    def text(self, text: str) -> str:
        places = occurrences(self._needles, fold(text))
        return substitute(text, (Hit(a, b, "selected", self._stand_in(text[a:b])) for a, b in places), self._tally)

    def _stand_in(self, text: str) -> str:
        worded = WORD.sub(lambda word: self._stand_ins.name(word[0]), text)
        return re.sub(r"\d+", lambda digits: self._stand_ins.scramble(digits[0]), worded)
