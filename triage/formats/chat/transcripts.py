"""A transcript as an agent or a log gives it: messages, or the short form of steps and a final text."""

from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.core.transcript import Call, Message, Routing, Transcript, Usage
from triage.core.values import Json, JsonObject, as_text, same
from triage.formats.chat.messages import read_call, read_messages
from triage.formats.files.fields import figure_of, first_of


def read_transcript(data: Json) -> Transcript:
    if not isinstance(data, dict):
        raise InvalidInput(f'expected an object with "messages", or "final" and "steps", not {shorten(as_text(data))}')
    if first_of(data, "messages", "final", "steps") is None:
        keys = shorten(", ".join(data)) or "none"
        raise InvalidInput(f'it has none of "messages", "final" and "steps" (its keys: {keys})')
    stop_reason = data.get("stop_reason")
    return Transcript(
        messages=_messages(data),
        stop_reason=None if stop_reason is None else as_text(stop_reason),
        usage=read_usage(data.get("usage")),
        calls_reported=first_of(data, "messages", "steps") is not None and data.get("calls_reported") is not False,
        routing=_routing(data),
    )


def _routing(data: JsonObject) -> Routing:
    for key in ("routed_tools", "absent_tools"):
        names = [] if data.get(key) is None else data[key]
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise InvalidInput(f'"{key}" should be a list of names')
    return Routing.from_json(data)


def _messages(data: JsonObject) -> tuple[Message, ...]:
    """Both forms may come at once. Whatever the short form adds is kept, so that no call goes ungraded."""
    messages = list(read_messages(data["messages"])) if data.get("messages") is not None else []
    final = "" if data.get("final") is None else as_text(data["final"])
    ending = [Message("assistant", final)] if final and final != Transcript(tuple(messages)).final_text else []
    steps = _steps(data.get("steps"), optional=any(message.calls for message in messages))
    last = messages[-1] if messages else Message("user")
    # Messages that stop at the user's, and leave the answer to `final`, are history: no step is among their calls.
    if last.role != "user" or not ending:
        steps = _beyond(steps, messages)
    at = len(messages) - (last.role == "assistant" and not last.calls)
    return (*messages[:at], *(Message("assistant", calls=(step,)) for step in steps), *messages[at:], *ending)


def _beyond(steps: list[Call], messages: list[Message]) -> list[Call]:
    """The steps that the messages lack. In the last turn a tool's name is enough: the forms may spell values apart."""
    turn_start = max((at for at, message in enumerate(messages) if message.role == "user"), default=0)
    left = list(steps)
    for at, call in ((at, call) for at, message in enumerate(messages) for call in message.calls):
        namesakes = [place for place, step in enumerate(left) if step.tool == call.tool]
        twins = [place for place in namesakes if same(left[place].args, call.args)]
        if found := twins or (namesakes if at >= turn_start else []):
            del left[found[0]]
    return left


def _steps(steps: Json, *, optional: bool) -> list[Call]:
    """Beside messages that hold calls, "steps" may mean something else, so then what is no call is passed over."""
    if steps is None or (optional and not isinstance(steps, list)):
        return []
    if not isinstance(steps, list):
        raise InvalidInput('"steps" should be a list')
    calls = []
    for number, step in enumerate(steps, 1):
        try:
            calls.append(read_call(step))
        except InvalidInput as error:
            if not optional:
                raise error.at(f"step {number}") from None
    return calls


def read_usage(data: Json) -> Usage:
    if not isinstance(data, dict):
        return Usage()
    tokens = figure_of(data, "tokens", "total_tokens")
    sent, received = (
        figure_of(data, "input_tokens", "prompt_tokens"),
        figure_of(data, "output_tokens", "completion_tokens"),
    )
    if tokens is None and sent is not None and received is not None:
        cached = (figure_of(data, key) or 0 for key in ("cache_creation_input_tokens", "cache_read_input_tokens"))
        tokens = sent + received + sum(cached)
    turns = figure_of(data, "turns")
    return Usage(
        turns=None if turns is None else round(turns),
        tokens=None if tokens is None else round(tokens),
        cost_usd=figure_of(data, "cost_usd"),
        seconds=figure_of(data, "seconds"),
    )
