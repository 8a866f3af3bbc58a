"""The words with which a project's users say yes, learnt from what they say just before a write."""

import re
from collections import Counter
from collections.abc import Sequence

from triage.core.cases.catalogue import Catalogue
from triage.core.habits.writes import writes_in
from triage.core.text import Edges, found, normalise
from triage.core.transcript import Message, Transcript
from triage.core.unspaced import UNSPACED_LETTERS
from triage.core.values import dumps

#: Once users say one of these, all count, so that a rule does not fail the first who puts it another way.
_ENGLISH = (
    *("yes", "yeah", "yep", "ok", "okay", "sure", "agreed", "confirm", "confirmed"),
    *("proceed", "go ahead", "go with", "do it", "please do", "sounds good", "that works"),
)
#: Where words have no spaces between them, the first two characters stand for the first word.
_FIRST_WORD = re.compile(rf"[{UNSPACED_LETTERS}]{{1,2}}|[^\s,.!?;:()\"¡¿،。、—{UNSPACED_LETTERS}]+")
_FACT = re.compile(r"[\w.@-]*[\d@][\w@-]*")
#: A word from fewer sessions than this may be one person's own, or their name.
_FEWEST_SESSIONS = 3
#: Nobody has been asked anything yet in a session's first message, so a word that is common there is no yes.
_MOST_OF_OPENINGS = 0.05


def words_of_agreement(sessions: Sequence[Transcript], tools: Catalogue) -> list[str]:
    """A learnt word starts a reply that asks and tells nothing, and a write follows it more often than not."""
    before_a_write: list[str] = []
    led_to_a_write: Counter[str] = Counter()
    led_to_none: Counter[str] = Counter()
    for session in sessions:
        acted_on = {write.after: write.call for write in writes_in(session, tools)}
        agreed, other = set(), set()
        for at in _replies(session.messages):
            text = session.messages[at].text
            word = _first_word(text)
            if at not in acted_on:
                other.add(word)
                continue
            before_a_write.append(text)
            is_question = text.rstrip().endswith(("?", "？", "؟"))
            if is_question or _tells_something(session.messages, at):
                continue
            if not _says(word, dumps(acted_on[at].args)):
                agreed.add(word)
        led_to_a_write.update(agreed)
        led_to_none.update(other - agreed)

    words: list[str] = []
    if sum(any(_says(word, text) for word in _ENGLISH) for text in before_a_write) >= _FEWEST_SESSIONS:
        words += _ENGLISH
    for word, count in sorted(led_to_a_write.items(), key=lambda pair: (-pair[1], pair[0])):
        if not word or word in words or count < _FEWEST_SESSIONS or count <= led_to_none[word]:
            continue
        if sum(_says(word, session.first_request) for session in sessions) <= _MOST_OF_OPENINGS * len(sessions):
            words.append(word)
    return words


def _says(word: str, text: str) -> bool:
    return found(word, text, Edges.WHOLE_WORDS)


def _replies(messages: Sequence[Message]) -> list[int]:
    """The positions of the user's messages, but for the first."""
    return [at for at, message in enumerate(messages) if message.role == "user" and message.text][1:]


def _first_word(text: str) -> str:
    word = _FIRST_WORD.search(normalise(text))
    if word is None or _FACT.search(word[0]):
        return ""
    return word[0].strip("-'")


def _tells_something(messages: Sequence[Message], at: int) -> bool:
    """Whether a message gives an id, a figure or an address that nobody had mentioned."""
    heard = " ".join(message.text for message in messages[:at])
    return any(not _says(fact, heard) for fact in _FACT.findall(messages[at].text))
