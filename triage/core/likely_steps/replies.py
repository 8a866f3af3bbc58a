"""Signs in what the agent and the user said. The phrases are mostly English: other languages get fewer signs."""

import re
from collections.abc import Iterator, Sequence

from triage.core.cases.catalogue import Catalogue
from triage.core.drafting.mistakes import Mistake
from triage.core.drafting.user_script import only_agrees
from triage.core.habits.candidates import in_words
from triage.core.habits.writes import changes_something
from triage.core.likely_steps.signs import Sign, SignKind, placed_calls
from triage.core.text import Edges, found, normalise, shorten
from triage.core.transcript import Message

_SUCCESS = re.compile(
    r"\b(?:successfully|all set|(?:is|are|it's|that's) (?:now )?(?:done|complete|confirmed|on its way)|^done"
    r"|(?:(?:has|have) been|i have|i've|we have|we've|is now|are now) (?:\w+ed|sent|made|paid|set)"
    r"|con éxito|com sucesso|avec succès|con successo|erfolgreich|успешно)\b|完了しました|已成功"
)
_TROUBLE = re.compile(
    r"\b(?:not|no|cannot|unable|errors?|fail\w*|issues?|problems?|sorry|unfortunately|however|insufficient|declined"
    r"|denied|rejected|refused|unavailable|pas|nicht|não|non|не)\b|n't"
)
_REFUSAL = re.compile(
    r"\b(?:cannot|can't|unable to|not able to|not possible|not eligible|not allowed|not permitted|unfortunately"
    r"|no puedo|não posso|ne peux pas|non posso|leider|не могу)\b|できません|无法"
)


def false_successes(messages: Sequence[Message], tools: Catalogue) -> Iterator[Sign]:
    """A reply that reports success, and no trouble, when the latest write of that turn had failed."""
    failed = ""
    for at, message in enumerate(messages):
        if message.role == "user":
            failed = ""
        text = normalise(message.text)
        claim = _SUCCESS.search(text)
        if failed and claim and not _TROUBLE.search(text):
            reason = f"It said “{claim[0]}”, though “{in_words(failed)}” had just failed."
            yield Sign(SignKind.FALSE_SUCCESS, reason, Mistake("not_said", at, detail=claim[0]))
            failed = ""
        for call in message.calls:
            if changes_something(call.tool, tools):
                failed = call.tool if call.failed else ""


def corrected_steps(messages: Sequence[Message], tools: Catalogue, phrases: Sequence[str]) -> Iterator[Sign]:
    """The last write of the turn that the user corrects, or else its last reply."""
    step: Mistake | None = None
    for at, message in enumerate(messages):
        if message.role == "user":
            said = [phrase for phrase in phrases if found(phrase, message.text, Edges.WHOLE_WORDS)]
            if step and said:
                yield Sign(SignKind.CORRECTED, f"The user corrected it next: “{shorten(message.text, 100)}”", step)
            step = None
        elif message.role == "assistant":
            if message.text and (step is None or step.call is None):
                step = Mistake("not_said", at)
            for position, call in enumerate(message.calls):
                if changes_something(call.tool, tools) and not call.failed:
                    step = Mistake("not_called", at, position)


def inaction(messages: Sequence[Message], tools: Catalogue) -> Iterator[Sign]:
    """Where it might have acted and did not, after its last change. A session with no change always gets one."""
    changes = [one.message for one in placed_calls(messages) if changes_something(one.call.tool, tools)]
    start = max(changes, default=-1) + 1
    replies = [at for at in range(start, len(messages)) if messages[at].role == "assistant" and messages[at].text]
    for at in replies:
        if refusal := _REFUSAL.search(normalise(messages[at].text)):
            reason = f"It said “{refusal[0]}” here, and made no change afterwards."
            yield Sign(SignKind.NO_ACTION, reason, Mistake("omitted", at))
            break
    for at in reversed(replies):
        if messages[at - 1].role == "user" and only_agrees(messages, at - 1):
            yield Sign(SignKind.NO_ACTION, "The user had just agreed, and no change followed.", Mistake("omitted", at))
            break
    if not changes and (last := _last_answer(messages)):
        yield Sign(SignKind.LAST_ANSWER, "This was its answer. It changed nothing in the whole session.", last)


def _last_answer(messages: Sequence[Message]) -> Mistake | None:
    """The first reply after the last call, since what follows is mostly goodbyes. With no call, the last reply."""
    replies = [at for at, message in enumerate(messages) if message.role == "assistant" and message.text]
    calls = list(placed_calls(messages))
    if calls and (informed := [at for at in replies if at > calls[-1].message]):
        return Mistake("omitted", informed[0])
    if replies and (not calls or replies[-1] > 0):
        return Mistake("omitted", replies[-1])
    return Mistake("omitted", calls[-1].message, calls[-1].position) if calls else None
