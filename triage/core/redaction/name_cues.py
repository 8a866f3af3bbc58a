"""The words that come before a name, and how much each says."""

import re
from enum import Enum, auto
from itertools import product

from triage.core.redaction.hits import BETWEEN


class Cue(Enum):
    #: "My name is", "Mrs": whatever follows is a name.
    CERTAIN = auto()
    #: "Hi, this is", or the answer to "Your name?": a name nearly always follows, with capitals or without.
    INTRODUCTION = auto()
    #: "Hi", "this is", "my wife": a name may follow, or the rest of a sentence.
    LIKELY = auto()
    #: "Passenger:", "customer": a full name may follow, or a firm's, or a heading.
    ROLE = auto()
    #: "Name:", "named": most things have a name.
    ANYTHING = auto()


RELATIVES = "wife|husband|spouse|partner|son|daughter|mother|father|mom|mum|dad|brother|sister|friend|colleague"
ROLES = "passenger|traveler|traveller|companion|guest|customer|patient|recipient|cardholder|holder|contact"
_WHOSE = f"my|his|her|first|last|full|middle|maiden|family|{RELATIVES}|{ROLES}"
_GREETINGS = "hi|hello|hey|dear|good morning|good afternoon|good evening|thanks|thank you"
_LEADS_TO_A_FULL_NAME = "name from|name to|on behalf of|is under|it's under|booked under|signed,"
_CLOSINGS = "regards|sincerely|faithfully|cheers|best wishes|warmly|respectfully|thanks again|thanks in advance"


def _phrases(*parts: str) -> list[str]:
    """Every way of taking one choice from each part, where choices have "|" between them."""
    return ["".join(choices) for choices in product(*(part.split("|") for part in parts))]


_PHRASES = {
    Cue.CERTAIN: [
        *_phrases(_WHOSE, "|'s", " name", " is| is:|'s|:| -"),
        *_phrases("surname", " is|:"),
        *_phrases("mr|mrs", "|."),
        *_phrases("m'appelle|me llamo|mi nombre es|mein name ist|ich heiße|ich heisse|mi chiamo|meu nome é"),
    ],
    Cue.INTRODUCTION: _phrases("hi|hello|hey|there|morning|afternoon|evening", "|,|!|.", " this is| it's"),
    Cue.LIKELY: [
        *_phrases(f"{_GREETINGS}|{_CLOSINGS}", "|,|!"),
        *_phrases("yours,|yours truly,|welcome,|sorry,"),
        *_phrases("best,|it's me,|this is|i am|i'm|call me|under the name|my name,|ms|ms.|dr|dr."),
        *_phrases(RELATIVES, "|,| is| named"),
    ],
    Cue.ROLE: [*_phrases(ROLES, "|s|(s)", "|:|,| named"), *_phrases(_LEADS_TO_A_FULL_NAME)],
    Cue.ANYTHING: _phrases("name|names|name:|names:|name is|named"),
}
_CUES = {phrase: cue for cue, phrases in _PHRASES.items() for phrase in phrases}
_LAST_WORDS = frozenset(phrase.split()[-1] for phrase in _CUES)
_LONGEST = 3
_REACH, _QUESTION_WITHIN = 48, 600
#: What may stand between a cue and its name, besides spaces and emphasis.
_LIST_MARKERS = frozenset({"-", "•", "1."})
_INITIALS = re.compile(r"(?:[^\W\d_]\.)+")
_OPENS_AN_ANSWER = re.compile(r"(?:(?:sure|yes|ok|okay|of course)[,.!] )?(?:it'?s |it is )?")
_ASKS_FOR_A_NAME = re.compile(r"your (?:full |first |last |first and last )?name\b|who am i (?:speak|talk|chatt)ing")


def cue_before(folded: str, at: int) -> Cue | None:
    """What the words just before this place say of it, or else the question that it answers."""
    _, begins_message, before = folded[max(at - _REACH, 0) : at].rpartition(BETWEEN)
    if not before:
        return Cue.INTRODUCTION if begins_message and _was_asked(folded, at) else None
    before = before.replace("’", "'").replace("*", "").replace('"', " ").replace("\\n", " ")
    words = before.split()
    while words and _INITIALS.fullmatch(words[-1]):
        words.pop()
    if len(words) > 1 and words[-1] in _LIST_MARKERS and words[-2] != "name":
        words.pop()
    if words and words[-1] in _LAST_WORDS and before[-1].isspace() and not _ends_a_street(words):
        for length in range(_LONGEST, 0, -1):
            if cue := _CUES.get(" ".join(words[-length:]).lstrip("(")):
                # After "Thanks! " any word has a capital, since it begins a sentence.
                return Cue.ROLE if before.endswith("! ") else cue
    if begins_message and _OPENS_AN_ANSWER.fullmatch(before) and _was_asked(folded, at):
        return Cue.INTRODUCTION
    return None


def _was_asked(folded: str, at: int) -> bool:
    question = message_before(folded, at)
    return (" name" in question or "who am i" in question) and _ASKS_FOR_A_NAME.search(question) is not None


def _ends_a_street(words: list[str]) -> bool:
    """As in "12 Elm Dr", where it is no doctor."""
    return words[-1] in ("dr", "dr.") and any(word.isdigit() for word in words[-4:])


def message_before(folded: str, at: int) -> str:
    """The end of the string before the one that holds this place."""
    earlier = folded[max(at - _QUESTION_WITHIN, 0) : at].rpartition(BETWEEN)[0]
    return earlier.rpartition(BETWEEN)[2]
