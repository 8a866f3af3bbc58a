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
    texts = [message.text.strip() for message in sent if message.role == "assistant"]
    calls = calls_in(sent)
    kept = [_new_part(message, texts, calls) for message in reply.messages[:end] if message.role == "assistant"]
    return replace(reply, messages=(*(m for m in kept if m.text or m.calls), *reply.messages[end:]))


def _echo_length(reply: Sequence[Message], sent: Sequence[Message]) -> int:
    asked = [message.text.strip() for message in sent if message.role == "user"]
    users = [at for at, message in enumerate(reply) if message.role == "user"]
    if not asked or not users:
        return 0
    if repeats := [at for at in users if reply[at].text.strip() == asked[-1]]:
        return repeats[: asked.count(asked[-1])][-1] + 1
    # The agent may have wrapped the user's words in a prompt of its own.
    if wrapped := [at for at in users[: len(asked)] if asked[-1] in reply[at].text]:
        return wrapped[-1] + 1
    # Or it rewrote them, as a filter for personal data does. Then only the place of the messages shows the echo.
    opens_as_sent = all(message.role == "system" for message in reply[: users[0]]) or reply[users[0]].text == asked[0]
    return users[len(asked) - 1] + 1 if opens_as_sent and 1 < len(asked) <= len(users) else 0


def _new_part(message: Message, texts: list[str], calls: list[Call]) -> Message:
    """The message less what was sent; what matched is used up from `texts` and `calls`."""
    content, new_calls = message.content, []
    if message.text.strip() in texts:
        texts.remove(message.text.strip())
        content = None
    for call in message.calls:
        twin = next((at for at, old in enumerate(calls) if _same_call(old, call)), None)
        if twin is None:
            new_calls.append(call)
        else:
            del calls[twin]
    return Message("assistant", content, tuple(new_calls))


def _same_call(old: Call, new: Call) -> bool:
    return old.tool == new.tool and (old.args is None or same(old.args, new.args))
