"""What the readers of both kinds of stream build: a reply in Golden's own form."""

from dataclasses import dataclass, field

from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.core.values import Json, JsonObject, as_text


class BrokenStream(InvalidInput):
    """The stream stopped before its end, so the agent may be working still."""


@dataclass
class Assembly:
    messages: list[JsonObject] = field(default_factory=list)
    ending: str = ""
    usage: Json = None
    calls_reported: bool = True
    #: Its last message holds calls that the agent expects its caller to answer.
    waits: bool = False
    #: How many calls the framework refused for their arguments, so that they ran no tool.
    refused_calls: int = 0
    #: What is known to be beside the point, such as metadata. It is still searched for calls.
    extras: list[Json] = field(default_factory=list)
    #: The kinds of event that were not understood. Any of them could be a call.
    unknown: list[str] = field(default_factory=list)

    def to_json(self) -> JsonObject:
        reply = {"messages": self.messages, "stop_reason": self.ending or None, "usage": self.usage}
        if not self.calls_reported:
            reply["calls_reported"] = False
        if self.extras:
            reply["extras"] = self.extras
        if self.unknown:
            kinds = dict.fromkeys(shorten(kind, 60) for kind in self.unknown)
            reply["unread"] = [{"place": f"an event “{kind}” in the stream"} for kind in kinds]
        return reply


def ended_in_error(error: Json) -> InvalidInput:
    if isinstance(error, dict) and error.get("message"):
        error = error["message"]
    return InvalidInput(f"it ended in an error ({as_text(error or 'no cause was given')})")


def text_in(data: JsonObject, key: str) -> str:
    """A piece of text that may be left out, but may be nothing else."""
    value = data.get(key)
    if value is not None and not isinstance(value, str):
        raise InvalidInput(f'"{key}" should be text')
    return value or ""
