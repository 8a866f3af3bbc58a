"""Text that a person selected to be redacted. It is remembered by a keyed fingerprint, never as itself."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from triage.core.errors import InvalidInput
from triage.core.redaction.hits import Hit, Replaced, fold, joins, occurrences, substitute
from triage.core.redaction.names import WORD
from triage.core.redaction.plain import Plain
from triage.core.redaction.stand_ins import StandIns, bare
from triage.core.session import FlagData, SessionData
from triage.core.values import Json, leaves, map_leaves

MAX_LENGTH = 500
_LONGEST_NAME = 4
#: A shorter word is too often a piece of another.
_SHORTEST_INSIDE_AN_ID = 5
#: Letters that are followed by a number, as in `annlee12` and `AnnLee_12`.
_LETTERS_OF_AN_ID = re.compile(r"(?<![^\W\d_])[^\W\d_]+(?=[_-]?\d)")
_SEPARATOR = r"[_.+-]"
_JOINED_WORDS = re.compile(rf"(?<![^\W\d_])[^\W\d_]++(?:{_SEPARATOR}[^\W\d_]++)+")


class Selected(NamedTuple):
    length: int
    fingerprint: str


def remember(text: str, stand_ins: StandIns) -> Selected:
    if not 2 <= len(bare(text)) <= len(text) <= MAX_LENGTH:
        raise InvalidInput(f"Select from 2 to {MAX_LENGTH} characters, with letters or digits among them.")
    return Selected(len(text), stand_ins.fingerprint(fold(text)))


def recall(session: SessionData, selections: Iterable[Selected], stand_ins: StandIns) -> Iterator[str]:
    """The selected texts that this session holds, found by trying each place where one could begin."""
    written = {fold(str(leaf)) for leaf in leaves(session.to_json(), keys=True)}
    texts = written | {fold(Plain(text).text) for text in written}
    for length, fingerprint in selections:
        candidates: set[str] = set()
        for text in texts:
            candidates.update(text[at : at + length] for at in range(len(text) - length + 1) if not joins(text, at))
            candidates.update(_names_in_ids(text, length))
        yield from (one for one in candidates if stand_ins.fingerprint(one) == fingerprint)


def _names_in_ids(text: str, length: int) -> Iterator[str]:
    """What a name of this length could be, if the text holds it only in an id."""
    for found in _JOINED_WORDS.finditer(text):
        words = re.split(_SEPARATOR, found[0])
        for first, second in pairwise(words):
            yield from (f"{first} {second}", f"{second} {first}")
        for at in range(len(words) - 2):
            yield " ".join(words[at : at + 3])
    for letters in _LETTERS_OF_AN_ID.findall(text):
        yield letters[-length:]
        if len(letters) == length - 1:
            for cut in range(1, len(letters)):
                yield from (f"{letters[:cut]} {letters[cut:]}", f"{letters[cut:]} {letters[:cut]}")


def _spellings(text: str) -> dict[str, list[str]]:
    """How a name is written in ids, as `ann_lee`, `lee.ann` or `annlee`, each with the words that it is made of."""
    words = text.replace(",", "").split()
    if not 2 <= len(words) <= _LONGEST_NAME or not all(WORD.fullmatch(word.rstrip(".")) for word in words):
        return {}
    words = [word.rstrip(".") for word in words]
    spellings = {}
    for parts in (words, [words[0], words[-1]], [words[-1], words[0]]):
        for separator in ("_", ".", "-", "+", ""):
            spellings[separator.join(parts)] = parts
    return spellings


class Hiding:
    """Replaces one text as whole words, in any case, and inside ids. Roles and tool names stay."""

    def __init__(self, text: str, stand_ins: StandIns) -> None:
        self._text, self._stand_ins = fold(Plain(text).text), stand_ins
        self._spellings = _spellings(self._text)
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
        plain = Plain(text)
        hits = []
        for start, end in self._places(fold(plain.text)):
            hits.append(plain.restore(Hit(start, end, "selected", self._stand_in(plain.text[start:end]))))
        return substitute(text, hits, self._tally)

    def _places(self, folded: str) -> Iterator[tuple[int, int]]:
        """A name in an id is replaced word by word, so that the id agrees with the name's own stand-in."""
        yield from occurrences([self._text], folded)
        for start, end in occurrences(self._spellings, folded):
            at = start
            for word in self._spellings[folded[start:end]]:
                at = folded.index(word, at) + len(word)
                yield at - len(word), at
        if len(self._text) >= _SHORTEST_INSIDE_AN_ID and self._text in folded:
            for letters in _LETTERS_OF_AN_ID.finditer(folded):
                if letters[0].startswith(self._text):
                    yield letters.start(), letters.start() + len(self._text)
                elif letters[0].endswith(self._text):
                    yield letters.end() - len(self._text), letters.end()

    def _stand_in(self, text: str) -> str:
        worded = WORD.sub(lambda word: self._stand_ins.name(word[0]), text)
        return re.sub(r"\d+", lambda digits: self._stand_ins.scramble(digits[0]), worded)
