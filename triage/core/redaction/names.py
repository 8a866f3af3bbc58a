"""People's names: learnt from fields and from the words around them, then found wherever they recur."""

import re
import unicodedata
from collections.abc import Iterator, Set
from itertools import pairwise

from triage.core.redaction.hits import Hit, fold, is_unspaced, occurrences
from triage.core.redaction.stand_ins import StandIns, is_made_name
from triage.core.redaction.typed_ids import typed_ids
from triage.core.redaction.typed_names import NOT_IN_A_NAME, TypedNames, is_given_name
from triage.core.redaction.vocabulary import NOT_A_NAME, ORDINARY, TITLES

WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f\u0900-\u0dff]|(?<=\b\w)['’](?=\w\w))*")
_FULL_NAME = re.compile(r"(?:[^\W\d_][\w'’.-]*,? ){1,3}[^\W\d_][\w'’.-]+")
_HANDLE = re.compile(r"([^\W\d_]{2,})[._-]([^\W\d_]{2,})(?:[._-]?\d+)?")
_ADDRESSED = re.compile(
    r"\b(?:hi|hello|hey|dear|thanks|thank you|sorry|welcome|regards|mrs?|ms|miss|dr|i am|i['’]m|this is|"
    r"wife|husband|son|daughter|friend|passenger|customer)[,.!]?\s+$"
)
_INTRODUCED = re.compile(r"name(?: is|['’]s|\W{0,4}[:=])\W{0,4}$")
_GAPS = ("", " ", "_", ".", "-", ", ", "+", "%20")


class Names:
    def __init__(self, stand_ins: StandIns) -> None:
        self._stand_ins = stand_ins
        #: Each word in lower case, and whether it is sure to be a name wherever it stands alone.
        self._sure: dict[str, bool] = {}
        self._fields: dict[str, list[Hit]] = {}
        self._handles: set[str] = set()
        #: Where the words around a word showed it to be a name, even if it is an everyday word elsewhere.
        self._typed: set[tuple[int, int]] = set()

    @property
    def are_all_stand_ins(self) -> bool:
        """Whether there are names, and all were redacted before."""
        return bool(self._sure) and all(map(is_made_name, self._sure))

    def field(self, value: str) -> list[Hit]:
        """Learn the value of a name field, and give its words."""
        if value not in self._fields:
            self._fields[value] = self._words_of(value)
        return self._fields[value]

    def _words_of(self, value: str) -> list[Hit]:
        words = [word for word in WORD.finditer(_without_emails(value)) if fold(word[0]) not in TITLES]
        if len(words) > 6 or any(fold(word[0]) in NOT_A_NAME for word in words):
            return []
        words = [word for word in words if len(word[0]) > 1 or is_unspaced(word[0])]
        for word in words:
            self.learn(word[0])
        return [Hit(*word.span(), "name", self._stand_ins.name(word[0])) for word in words]

    def person(self, value: str) -> None:
        """A field such as `customer` may hold a name, a handle, or anything else."""
        value = _without_emails(value).strip()
        if value[:1].isupper() and _FULL_NAME.fullmatch(value) and value.split()[-1][0].isupper():
            self.field(value)
        else:
            self.handle(value)

    def handle(self, value: str) -> None:
        """An id such as `first_last_8020`. It may as well be "blue_dragon", so it is sure only by its first name."""
        if value in self._handles:
            return
        self._handles.add(value)
        if (parts := _HANDLE.fullmatch(fold(value))) and NOT_A_NAME.isdisjoint(parts.groups()):
            for word in parts.groups():
                self.learn(word, sure=is_given_name(parts[1]))

    def learn_typed(self, text: str, folded: str, keys_from: int, references: Set[str]) -> None:
        """Learn the names that no field has shown. `references` are the ids that fields show to be those of things."""
        for handle in typed_ids(text, folded, self._sure.keys(), references):
            self.handle(handle)
        for name in TypedNames(text, folded).names(set(self._sure), keys_from):
            for start, end in name:
                self._typed.add((start, end))
                self.learn(text[start:end], sure=folded[start:end] not in NOT_IN_A_NAME)

    def learn(self, word: str, *, sure: bool = True) -> None:
        folded = fold(word)
        if self._sure.get(folded):
            return
        unaccented = unicodedata.normalize("NFKD", folded).encode("ascii", "ignore").decode()
        for spelling in (folded, folded.replace("'", "’"), folded.replace("’", "'"), unaccented):
            if len(spelling) == len(folded):
                is_sure = sure and spelling not in ORDINARY and len(spelling) > 1
                self._sure[spelling] = is_sure or self._sure.get(spelling, False)

    def find(self, text: str, folded: str, keys_from: int) -> Iterator[Hit]:
        """From `keys_from` on the text is keys and ids, where only names side by side are taken for names."""
        places = sorted({*occurrences(self._sure, folded), *self._run_together(folded)})
        for index, (start, end) in enumerate(places):
            paired = (index > 0 and _side_by_side(text, places[index - 1], (start, end))) or (
                index + 1 < len(places) and _side_by_side(text, (start, end), places[index + 1])
            )
            if paired or (start < keys_from and self._is_name_alone(text, folded, start, end)):
                yield Hit(start, end, "name", self._stand_ins.name(text[start:end]))

    def _run_together(self, folded: str) -> Iterator[tuple[int, int]]:
        """As in `meikovacs`, of words that were learnt one after the other."""
        words = list(self._sure)
        joined = {first + second: len(first) for pair in pairwise(words) for first, second in (pair, pair[::-1])}
        for start, end in occurrences({pair for pair in joined if len(pair) > 6}, folded):
            middle = start + joined[folded[start:end]]
            yield from ((start, middle), (middle, end))

    def _is_name_alone(self, text: str, folded: str, start: int, end: int) -> bool:
        if (start, end) in self._typed:
            return True
        word = text[start:end]
        if self._sure[folded[start:end]] and not _may_be_a_code(word, text[max(start - 1, 0) : end + 1]):
            return True
        before = folded[max(start - 20, 0) : start]
        if word.istitle() and before.endswith(", ") and len(word) > 2 and fold(word) not in ORDINARY:
            return True
        return bool(_INTRODUCED.search(before) or (word.istitle() and _ADDRESSED.search(before)))


def _without_emails(value: str) -> str:
    """As in `Ann Lee <ann@example.org>`. Every other character stays in its place."""
    if "@" not in value:
        return value
    return re.sub(r"\S+", lambda word: " " * len(word[0]) if "@" in word[0] else word[0], value)


def _side_by_side(text: str, first: tuple[int, int], second: tuple[int, int]) -> bool:
    gap = text[first[1] : second[0]]
    return first[1] <= second[0] and (gap in _GAPS or (len(gap) <= 4 and gap.strip(" .").isupper()))


def _may_be_a_code(word: str, with_neighbours: str) -> bool:
    """Mia is a name, but MIA is an airport, `li` a tag, and `4Li7` part of a booking code."""
    if len(word) > 3 or is_unspaced(word[0]):
        return False
    return word.isupper() or (len(word) < 3 and word.islower()) or any(map(str.isdigit, with_neighbours))
