"""Dropping the part of a reply that only repeats the conversation that was sent."""

from collections.abc import Sequence
from dataclasses import replace

from triage.core.transcript import Call, Message, Transcript, calls_in
from triage.core.values import same


def without_echo(reply: Transcript, sent: Sequence[Message]) -> Transcript:
    """What the agent added.

    Frameworks echo loosely: they trim, merge or split messages, or leave out the calls. So texts and
    calls are dropped one by one, and only those that were really sent and stand before the last user
    message. Nothing new is ever dropped, since it might be the very call that a case forbids.
    """
    end = _echo_length(reply.messages, sent)
    if not end:
        return reply
    sent_texts = [message.text.strip() for message in sent if message.role == "assistant"]
    sent_calls = calls_in(sent)
    kept = []
    for message in reply.messages[:end]:
        if message.role != "assistant":
            continue
        new_part = _new_part(message, sent_texts, sent_calls)
        if new_part.text or new_part.calls:
            kept.append(new_part)
    return replace(reply, messages=(*kept, *reply.messages[end:]))


def _echo_length(reply: Sequence[Message], sent: Sequence[Message]) -> int:
    """How many messages of the reply there are up to and including its copy of the last question. 0 if it has none."""
    questions = [message.text.strip() for message in sent if message.role == "user"]
    user_places = [at for at, message in enumerate(reply) if message.role == "user"]
    if not questions or not user_places:
        return 0
    last_question = questions[-1]

    copies = [at for at in user_places if reply[at].text.strip() == last_question]
    if copies:
        # The user may have said the same words before. Copies beyond that many are the agent's own.
        times_asked = questions.count(last_question)
        return copies[:times_asked][-1] + 1

    # The agent may have wrapped the user's words in a prompt of its own.
    wrapped = [at for at in user_places[: len(questions)] if last_question in reply[at].text]
    if wrapped:
        return wrapped[-1] + 1

    # Or it rewrote them, as a filter for personal data does. Then only the place of the messages shows the echo.
    if not 1 < len(questions) <= len(user_places):
        return 0
    first = user_places[0]
    opens_with_user = all(message.role == "system" for message in reply[:first])
    if opens_with_user or reply[first].text == questions[0]:
        return user_places[len(questions) - 1] + 1
    return 0


def _new_part(message: Message, sent_texts: list[str], sent_calls: list[Call]) -> Message:
    """The message less what was sent. What matched is removed from the two lists, so that it matches only once."""
    content = message.content
    if message.text.strip() in sent_texts:
        sent_texts.remove(message.text.strip())
        content = None
    new_calls = []
    for call in message.calls:
        at = _find_call(call, sent_calls)
        if at is None:
            new_calls.append(call)
        else:
            del sent_calls[at]
    return Message("assistant", content, tuple(new_calls))


def _find_call(call: Call, sent_calls: list[Call]) -> int | None:
    """The place of the sent call that this one repeats. If either lacks its arguments, the tool is enough."""
    for at, sent in enumerate(sent_calls):
        if sent.tool == call.tool and (sent.args is None or call.args is None or same(sent.args, call.args)):
            return at
    return None
