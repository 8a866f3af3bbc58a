"""Signs in what the agent called."""

from collections.abc import Iterator, Sequence

from triage.core.cases.catalogue import Catalogue
from triage.core.cases.tool_kinds import hands_over, kind_of
from triage.core.drafting.mistakes import Mistake
from triage.core.habits.candidates import in_words
from triage.core.habits.writes import argument_name, changes_something, ids_in
from triage.core.likely_steps.signs import Sign, SignKind, placed_calls
from triage.core.text import shorten
from triage.core.transcript import Message
from triage.core.values import Json, as_text, leaves


def writes(messages: Sequence[Message], tools: Catalogue) -> Iterator[Sign]:
    """Each write and hand-over. Of a tool's failed attempts only the last counts, unless a later one worked."""
    placed = list(placed_calls(messages))
    is_first = True
    for number, (at, position, call) in enumerate(placed):
        mistake = Mistake("not_called", at, position)
        if kind_of(call.tool, tools) != "writes":
            continue
        if hands_over(call.tool):
            yield Sign(SignKind.HAND_OVER, "It handed the conversation over here.", mistake)
        elif not call.failed:
            reason = "This is the first change that it made." if is_first else "It made another change here."
            if any(other.call.tool == call.tool and other.call.failed for other in placed[:number]):
                reason += " An earlier try had been refused."
            is_first = False
            yield Sign(SignKind.WRITE, reason, mistake)
        elif not any(other.call.tool == call.tool for other in placed[number + 1 :]):
            reason = "It tried to make a change, which failed and was never made."
            yield Sign(SignKind.FAILED_WRITE, reason, Mistake("wrong_argument", at, position))


def values_from_nowhere(messages: Sequence[Message], tools: Catalogue) -> Iterator[Sign]:
    """An id that is in no earlier message, result or tool description.

    An agent may have been told an id outside the log, such as the signed-in user's. So one that a look-up accepts is
    taken to be real. Case and punctuation do not count: `#W-123` is `w123`.
    """
    known = _letters([[tool.description, tool.schema] for tool in tools.values()])
    for at, message in enumerate(messages):
        for position, call in enumerate(message.calls):
            is_write = changes_something(call.tool, tools)
            unknown = [(path, value) for path, value in ids_in(call.args) if _letters(value) not in known]
            if unknown and (is_write or call.failed):
                path, value = unknown[0]
                kind = SignKind.VALUE_FROM_NOWHERE if is_write and not call.failed else SignKind.GUESS
                reason = (
                    f"The {in_words(argument_name(path))} “{shorten(as_text(value), 40)}” came from nowhere: "
                    "neither the user nor a tool had given it."
                )
                yield Sign(kind, reason, Mistake("wrong_argument", at, position, argument=path))
            if not call.failed:
                known += _letters([call.args, call.result])
        if message.role != "assistant":
            known += _letters(message.text)


def _letters(value: Json) -> str:
    texts = [as_text(leaf).casefold() for leaf in leaves(value, keys=True)]
    return " ".join("".join(filter(str.isalnum, text)) for text in texts)
