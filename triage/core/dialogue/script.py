"""The scripted user: the same replies every time, with no model."""

from collections import Counter
from math import sqrt

from triage.core.cases.case import CaseSpec
from triage.core.cases.simulated_user import SimulatedUser
from triage.core.dialogue.turns import latest_turn, user_replies
from triage.core.replies.waiting import open_question
from triage.core.traffic.search_words import words_in
from triage.core.transcript import Transcript

#: The least likeness at which an answer is given. Below it, two questions share little more than one word.
ALIKE = 0.3

#: Words that any question has, whatever it is about.
_FILLER_WORDS = """a about also an and any are as at be before but by can could d do does first for from get give have
help how i if in is it just kindly know let like ll m may me more my need now of on once or our please provide s share
so tell thank thanks that the then there these this to us want was we well what when which will with would you your"""
_FILLER = frozenset(_FILLER_WORDS.split())
#: Ways to say one thing, so that "Shall I go ahead?" is like "Please confirm".
_SAME = {"ahead": "confirm", "proceed": "confirm", "continue": "confirm", "shall": "confirm", "go": "confirm"}
_SAME |= {"why": "reason", "number": "id", "identifier": "id", "pay": "payment", "paying": "payment"}
_STEM_LENGTH = 5


def _topics(question: str) -> set[str]:
    topics = set()
    for word in words_in(question):
        if word not in _FILLER:
            topics.add(_SAME.get(word, word).removesuffix("s")[:_STEM_LENGTH])
    return topics


def likeness(asked: str, message: str) -> float:
    """From 0 to 1: the cosine between the topics of two questions, with or without the message around them."""
    wanted = _topics(asked)
    best = 0.0
    for text in (open_question(message), message):
        topics = _topics(text)
        if wanted and topics:
            best = max(best, len(wanted & topics) / sqrt(len(wanted) * len(topics)))
    return best if wanted else float(words_in(asked) == words_in(message))


def scripted_reply(case: CaseSpec, added: Transcript) -> str:
    """The unused answer whose question is most like the agent's message, if any is like it."""
    user = case.simulated_user or SimulatedUser()
    reply, used = user.otherwise, set()
    said = Counter(message.text for message in user_replies(case, added))
    for at, answer in enumerate(user.answers):
        if said[answer.says] and answer.says != user.otherwise:
            said[answer.says] -= 1
            used.add(at)
    message, best = latest_turn(added).final_text, ALIKE
    for at, answer in reversed(list(enumerate(user.answers))):  # of two that are as alike, the first
        alike = likeness(answer.asked, message)
        if at not in used and alike >= best:
            reply, best = answer.says, alike
    return reply
