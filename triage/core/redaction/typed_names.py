"""Names that are only typed, with no field to show them for what they are.

The words around a name are the evidence. The weaker they are, the more the name itself must look like one.
"""

import re
from collections.abc import Iterator, Set

from triage.core.redaction.given_names import GIVEN_NAMES
from triage.core.redaction.hits import BETWEEN, fold
from triage.core.redaction.name_cues import RELATIVES, ROLES, Cue, cue_before
from triage.core.redaction.stand_ins import is_made_name
from triage.core.redaction.vocabulary import EVERYDAY, NOT_A_NAME, ORDINARY, PLACE_OR_FIRM, TITLES

Place = tuple[int, int]


_WORD = r"[^\W\d_]+(?:(?:-|(?<=\b\w)['’](?=\w\w))[^\W\d_]+)*(?![\w@]|\.\w+@)"
_NEXT_WORD = re.compile(rf"(?: (?:[A-Z]\.?|van|von|de|der|den|del|da|di|la|bin|al)(?= ))* ({_WORD})")
_FIRST_WORD = re.compile(_WORD)
_PART = re.compile(r"[^-]+")
_LONGEST_NAME = 4
#: What follows a name that is a whole phrase, as in "This is Ann, and...", and not in "This is Very bad".
_PHRASE_ENDS = re.compile(
    r"[*\"]*(?:[.,!;)\r\n\x00]|\Z| [(<–—-]| (?:and|here|from|again|speaking|calling|with|[Ii]|my|how|can)\b)"
)
_NEXT_IN_LIST = re.compile(r"\**(?: \([^()\n\x00]{0,40}\))?(?:,? (?:and|to|&) |, |\s*\n\s*(?:[-*•]|\d\.) )\**")
_IS_A_PROGRAM = re.compile(r"[^.!?\n\x00]{0,40}\b(?:assistant|chatbot|bot|language model)\b")
#: What follows only a person's name: a birth date, an e-mail address in brackets, or "here" as in "Ann Lee here."
_SAYS_PERSON = re.compile(r"[*,(\s-]{1,8}(?:dob|date of birth|born)\b| <[\w.+-]+@| (?:here|speaking)[,.!]")
_SAYS_PERSON_SOON = re.compile(rf"(?:[ '’-][^\W\d_]+){{1,3}}(?:{_SAYS_PERSON.pattern})")
#: The rest of a form that is about a person.
_CONTACT_DETAILS = re.compile(r"[^\x00]{0,120}?\b(?:e-?mail|phone|dob|date of birth)\W{0,2}:")
#: A dash after a sentence, or an empty line. A hyphen and a space on the very next line begin a list.
_SIGNED = re.compile(r"(?:[.!?]\s+(?:--|[–—~]) ?|[.!?]\s+-|[.!?] - |[.!?]\s*\n\r?\n(?P<weakly>(?:- )?)|\n[–—~] ?)\Z")
_SIGNATURE_BLOCK = re.compile(r"\n-- ?\r?\n\Z")
_ENDS_THE_MESSAGE = re.compile(r"\.?\s*(?:\x00|\Z)")
_ABOUT_SOMEONE = re.compile(rf"\b(?:{RELATIVES}|{ROLES}|name|account|profile|booking|reservation|order|speak|spoke)")
_BEGINS_A_PLACE = ("san ", "santa ", "st ", "st. ", "saint ", "fort ", "port ", "lake ", "mount ", "the ")
_BEGINS_A_THING = (*_BEGINS_A_PLACE, " a ", " an ", " at ", "order ", "buy ")
_DESCRIBES = ("ing", "ed", "ly", "ful", "ous", "able", "ible", "less", "tion", "ment", "ive", "ish", "ese")

#: A word with a capital. With no cue, it can begin a name only if there is `more`: another, or the message's end.
_CAPITALISED = re.compile(
    r"([A-ZÀ-ÞĀ-žА-Я](?<![^\W_].)(?![A-Z])[^\W\d_]*)(?P<more>(?=[ '’-][A-ZÀ-ÞĀ-žА-Я]|\.?\s*(?:\x00|\Z)))?"
)
#: Where capitals are no help.
_SAYS_ITS_NAME = ("name is ", "name: ", "name's ", "i'm ", "i am ", "this is ", "it's ")
_ASKS_FOR_A_NAME = re.compile(r"name\?\x00")

NOT_IN_A_NAME = EVERYDAY | NOT_A_NAME | TITLES | PLACE_OR_FIRM
_PLAINLY_GIVEN = GIVEN_NAMES - ORDINARY


def is_given_name(word: str) -> bool:
    """Whether a word in lower case is a common first name and nothing else. A stand-in counts as one."""
    return word in _PLAINLY_GIVEN or is_made_name(word)


class TypedNames:
    """One search of one text."""

    def __init__(self, text: str, folded: str) -> None:
        self._text, self._folded = text, folded

    def names(self, known: Set[str], end: int) -> Iterator[list[Place]]:
        """The words of each name before `end`. A full name whose words are all `known` needs no cue."""
        done = 0
        for start, cue in self._starts(known, end):
            words = self._words_at(start, cue) if start >= done else []
            if not words:
                continue
            is_known = len(words) > 1 and all(self._folded[slice(*word)] in known for word in words)
            name = words if is_known else self._name_in(words, cue)
            while name:
                yield name
                done = name[-1][1]
                name = self._next_in_list(name)

    def _starts(self, known: Set[str], end: int) -> list[tuple[int, Cue | None]]:
        """Where a name could begin. Most words with a capital are ruled out here, as cheaply as can be."""
        starts = {}
        for word in _CAPITALISED.finditer(self._text, 0, end):
            folded = word[1].lower()
            if folded in NOT_IN_A_NAME:  # one that is a name too is found by the words before it, below
                continue
            cue = cue_before(self._folded, word.start())
            if cue or (word["more"] is not None and self._may_need_no_cue(word, folded, known)):
                starts[word.start()] = cue
        for words in _SAYS_ITS_NAME:
            at = self._folded.find(words, 0, end)
            while at >= 0:
                at += len(words)
                if cue := cue_before(self._folded, at):
                    starts[at] = cue
                at = self._folded.find(words, at, end)
        for question in _ASKS_FOR_A_NAME.finditer(self._folded, 0, end):
            if cue := cue_before(self._folded, question.end()):
                starts[question.end()] = cue
        return sorted(starts.items())

    def _may_need_no_cue(self, word: re.Match[str], folded: str, known: Set[str]) -> bool:
        if folded in known or folded in GIVEN_NAMES or is_made_name(folded):
            return True
        if _SAYS_PERSON_SOON.match(self._folded, word.end()):
            return True
        before = self._before(word.start(), 8)
        return bool(_SIGNED.search(before) or _SIGNATURE_BLOCK.search(before))

    def _before(self, at: int, reach: int) -> str:
        return self._folded[max(at - reach, 0) : at]

    def _words_at(self, start: int, cue: Cue | None = None) -> list[Place]:
        """As many words as could be one name: alike in their capitals, and hardly ever an everyday word."""
        words: list[Place] = []
        first = _FIRST_WORD.match(self._text, start)
        place = first.span() if first else None
        while place and len(words) < _LONGEST_NAME:
            word = self._text[slice(*place)]
            if words and (word.islower() != self._text[start].islower() or word.isupper() != self._is_shouted(words)):
                break
            if len(word) < 2 or (fold(word) in NOT_IN_A_NAME and not self._is_a_name_too(place, words, cue)):
                break
            words.append(place)
            following = _NEXT_WORD.match(self._text, place[1])
            place = following.span(1) if following else None
        return words

    def _is_a_name_too(self, place: Place, earlier: list[Place], cue: Cue | None) -> bool:
        """Whether an everyday word is used as a name, as in "My name is Hope Winter" and "This is Mark Price."."""
        word = self._text[slice(*place)]
        if not word.istitle() or fold(word) in TITLES:
            return False
        if not earlier:
            return cue is Cue.CERTAIN and fold(word) in ORDINARY
        if not _PHRASE_ENDS.match(self._text, place[1]):
            return False
        return cue is Cue.CERTAIN or (cue is not None and fold(word) in ORDINARY)

    def _is_shouted(self, words: list[Place]) -> bool:
        return self._text[slice(*words[0])].isupper()

    def _name_in(self, words: list[Place], cue: Cue | None) -> list[Place]:
        if not self._is_a_name(words, cue) or self._names_a_place(words):
            return []
        if self._text[words[0][0]].islower() and not _PHRASE_ENDS.match(self._text, words[-1][1]):
            words = words[:1]
        return self._parts(words)

    def _parts(self, words: list[Place]) -> list[Place]:
        return [part.span() for word in words for part in _PART.finditer(self._text, *word)]

    def _is_a_name(self, words: list[Place], cue: Cue | None) -> bool:
        start, end = words[0][0], words[-1][1]
        first = self._folded[slice(*words[0])].partition("-")[0]
        is_full = len(words) > 1
        has_capital = self._text[start].isupper() and not self._is_shouted(words)
        is_given = is_given_name(first) or (has_capital and is_full and first in GIVEN_NAMES)
        if has_capital and self._shows_itself(words, is_given=is_given):
            return True
        if cue is None:
            return False
        if _IS_A_PROGRAM.match(self._folded, end):
            return False
        if is_given or (cue is Cue.CERTAIN and has_capital and (is_full or not first.endswith("ed"))):
            return True
        if not _PHRASE_ENDS.match(self._text, end):
            return False
        if cue is Cue.CERTAIN:
            return first in GIVEN_NAMES or self._are_rare_in_lower_case(words)
        if not has_capital:
            return cue is Cue.INTRODUCTION and is_full and self._are_rare_in_lower_case(words)
        if cue is Cue.ANYTHING and not _CONTACT_DETAILS.match(self._folded, end):
            return False
        if cue in (Cue.ROLE, Cue.ANYTHING):
            return is_full and self._are_rare(words)
        return first in GIVEN_NAMES or self._are_rare(words)

    def _are_rare_in_lower_case(self, words: list[Place]) -> bool:
        """As in "my name is oyelaran adeyemi", and not "her name is misspelled"."""
        return not any(self._folded.endswith(_DESCRIBES, start, end) for start, end in words)

    def _shows_itself(self, words: list[Place], *, is_given: bool) -> bool:
        """Whatever comes before it: a signature, a name by what follows it, or a common name in talk of a person."""
        start, end = words[0][0], words[-1][1]
        if self._is_a_signature(words, is_given=is_given):
            return True
        if len(words) < 2:
            return False
        if _SAYS_PERSON.match(self._folded, end):
            return True
        if not is_given or self._before(start, 6).endswith(_BEGINS_A_THING):
            return False
        around = self._before(start, 300).rpartition(BETWEEN)[2] + self._folded[end : end + 300].partition(BETWEEN)[0]
        return _ABOUT_SOMEONE.search(around) is not None

    def _is_a_signature(self, words: list[Place], *, is_given: bool) -> bool:
        start, end = words[0][0], words[-1][1]
        before = self._before(start, 8)
        if _SIGNATURE_BLOCK.search(before):
            return is_given or (len(words) > 1 and self._are_rare(words))
        signed = _SIGNED.search(before)
        if not signed or not _ENDS_THE_MESSAGE.match(self._text, end):
            return False
        is_last_line_only = signed["weakly"] is not None
        if is_last_line_only and (len(words) < 2 or self._text.startswith(".", end)):
            return is_given
        return is_given or self._are_rare(words)

    def _are_rare(self, words: list[Place]) -> bool:
        """Whether they could be a name that no list has: they describe nothing, and are not used as plain words."""
        first = self._folded[slice(*words[0])]
        if first in ORDINARY or (len(words) == 1 and first.endswith(_DESCRIBES)):
            return False
        return not any(f" {self._folded[start:end]} " in self._text for start, end in words)

    def _names_a_place(self, words: list[Place]) -> bool:
        following = _NEXT_WORD.match(self._text, words[-1][1])
        return following is not None and following[1][0].isupper() and fold(following[1]) in PLACE_OR_FIRM

    def _next_in_list(self, name: list[Place]) -> list[Place]:
        """A full name is often followed by another."""
        between = _NEXT_IN_LIST.match(self._text, name[-1][1])
        if len(name) < 2 or not between or not self._text[between.end() : between.end() + 1].isupper():
            return []
        words = self._words_at(between.end())
        if len(words) < 2 or self._names_a_place(words) or not _PHRASE_ENDS.match(self._text, words[-1][1]):
            return []
        if self._folded.startswith(_BEGINS_A_PLACE, between.end()) or not self._are_rare(words):
            return []
        return self._parts(words)
