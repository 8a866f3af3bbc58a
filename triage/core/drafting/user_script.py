"""The user's part in a drafted case: where its input ends, what they go on to say, and how they answer."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from triage.core.cases.catalogue import Catalogue
from triage.core.cases.simulated_user import MAX_REPLIES, SimulatedUser, UserAnswer
from triage.core.dialogue.turns import has_written, latest_turn
from triage.core.errors import InvalidInput
from triage.core.replies.waiting import Stance, open_question, stance_of
from triage.core.text import normalise, shorten
from triage.core.traffic.search_words import words_in
from triage.core.transcript import Message, Transcript

_AGREES = re.compile(
    r"\b(?:yes|yeah|yep|ok|okay|sure|alright|fine|agreed?|confirm(?:ed)?|correct|proceed|go ahead|do it|please do"
    r"|(?:sounds|looks) (?:good|great|perfect|right)|that works|sí|sim|oui|d'accord|ja|sì|да)\b|はい|好的|是的"
)
_ADDS_MORE = re.compile(r"[?？]|\b(?:no|not|don't|but|also|instead|however|actually|except|only|unless)\b")
_THANKS = re.compile(r"\b(?:thanks?|bye|goodbye|that's all|that is all|stop|gracias|merci|danke|grazie)\b")
_POLITE = frozenset(
    words_in(
        """yes yeah yep ok okay sure alright fine agree agreed confirm confirmed correct proceed go ahead do it please
        sounds looks good great perfect right that works thank thanks you so much very really appreciate help for your
        i d s me let the this these those everything all with and to is like would make acceptable"""
    )
)
#: An agreement may have this many words that nobody had used before.
_NEW_WORDS = 3
_SPARE_REPLIES = 4


class UserPart(NamedTuple):
    follow_ups: list[str]
    user: SimulatedUser


def cuts_before(messages: Sequence[Message], step: int) -> list[int]:
    """Where a case's input can end: after any message of the user's that comes before a step."""
    if not 0 <= step < len(messages) or messages[step].role != "assistant":
        raise InvalidInput("The session has no such step of the agent's.")
    cuts = [at for at, message in enumerate(messages[:step], 1) if message.role == "user" and message.text]
    if not cuts:
        raise InvalidInput("The user had said nothing before this step. Point at a later one.")
    return cuts


def only_agrees(messages: Sequence[Message], at: int) -> bool:
    """Whether the user's message says yes to the agent's, and tells it nothing new."""
    text = normalise(messages[at].text)
    if not _AGREES.search(text) or _ADDS_MORE.search(text) or not _agent_before(messages, at).final_text:
        return False
    heard = set(words_in(" ".join(message.text for message in messages[:at])))
    new = [word for word in words_in(text) if word not in heard and word not in _POLITE]
    return len(new) <= _NEW_WORDS and not any(re.search(r"\d", word) for word in new)


def cut_before_the_offer(messages: Sequence[Message], step: int, tools: Catalogue) -> int:
    """The latest cut that leaves the agent its decision.

    Once the agent has offered the wrong thing and the user has agreed, even a right agent would carry it out.
    The cut never goes back past a write, which the card would then have to expect.
    """
    cuts = cuts_before(messages, step)
    while len(cuts) > 1 and only_agrees(messages, cuts[-1] - 1):
        if has_written(_agent_before(messages, cuts[-1] - 1), tools):
            break
        cuts.pop()
    return cuts[-1]


def _agent_before(messages: Sequence[Message], at: int) -> Transcript:
    return latest_turn(Transcript(tuple(messages[:at])))


def is_volunteered(messages: Sequence[Message], at: int) -> bool:
    """Whether the user said it unasked, so that no question of the agent's would draw it out."""
    return stance_of(_agent_before(messages, at).final_text) is Stance.FINISHED and not only_agrees(messages, at)


def _is_goodbye(messages: Sequence[Message], at: int) -> bool:
    text = normalise(messages[at].text)
    return bool(_THANKS.search(text)) and "?" not in text and not Transcript(tuple(messages[at:])).calls


def user_part(messages: Sequence[Message], cut: int, end: int) -> UserPart:
    """From what the user said between the cut and `end`.

    Whatever they volunteered has to be sent as a follow-up, and so has all that came before it, to keep its order.
    The rest they say only when they are asked.
    """
    spoken = [at for at in range(1, end) if messages[at].role == "user" and messages[at].text]
    spoken = [at for at in spoken if not _is_goodbye(messages, at)]
    last_volunteered = max((at for at in spoken if at >= cut and is_volunteered(messages, at)), default=-1)
    follow_ups, answers, replies = [], [], _SPARE_REPLIES
    for at in spoken:
        says, question = messages[at].text, open_question(_agent_before(messages, at).final_text)
        is_sent_anyway = at < cut or at <= last_volunteered
        if cut <= at <= last_volunteered:
            follow_ups.append(says)
        if not question or is_volunteered(messages, at):
            continue
        # What was sent already is worth saying again only if it holds an id or a figure that may be asked for.
        if not is_sent_anyway or (re.search(r"\d", says) and not _AGREES.search(normalise(says))):
            answers.append(UserAnswer(asked=shorten(question, 300), says=says))
            replies += not is_sent_anyway
    goal = shorten(Transcript(tuple(messages)).first_request, 500)
    return UserPart(follow_ups, SimulatedUser(goal=goal, answers=answers, max_replies=min(replies, MAX_REPLIES)))
