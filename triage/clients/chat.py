"""What every language model is asked and answers, whoever provides it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

from triage.clients.endpoint import BUSY
from triage.clients.tool_schemas import plain_object
from triage.core.cases.case import Attachment
from triage.core.cases.catalogue import Catalogue, ToolSpec
from triage.core.transcript import Call, Message, Usage
from triage.core.values import Json, JsonObject, digest

#: Asking a model again changes nothing in the world, so more is retried than for an agent.
RETRIED = BUSY | {408, 409, 500, 502, 504}


@dataclass(frozen=True, slots=True)
class Completion:
    message: Message
    ending: str
    usage: Usage = field(default_factory=Usage)
    #: The model version that answered.
    model: str = ""
    #: Why the message is not whole, if it is not. Then it must be neither graded nor acted on.
    cut_off: str = ""
    #: The model wants to be asked again, to go on.
    paused: bool = False
    #: The message in the provider's own form, to be sent back untouched, and its calls' ids.
    native: Json = None
    call_ids: Sequence[str] = ()
    raw: str = ""
    waited: float = 0


@dataclass(frozen=True)
class Prompt:
    system: str
    messages: Sequence[Message]
    tools: Catalogue = field(default_factory=dict)
    attachments: Sequence[Attachment] = ()
    #: The place in `messages` of the last one of the case's input, which the attachments go with.
    input_end: int = 0
    case_id: str = ""
    #: The model's replies since the last of `messages`, each with its calls answered.
    steps: list[tuple[Completion, Sequence[Call]]] = field(default_factory=list)
    #: The replies that `messages` holds from earlier user turns, by their place in it.
    earlier: Mapping[int, Completion] = field(default_factory=dict)

    def history(self) -> Iterator[tuple[Message, Completion | None]]:
        """Every message so far, and for one that the model wrote, its own form: that holds its reasoning."""
        for place, message in enumerate(self.messages):
            yield message, self.earlier.get(place) if message.role == "assistant" else None
        for completion, calls in self.steps:
            yield replace(completion.message, calls=tuple(calls)), completion

    @cached_property
    def _real_names(self) -> dict[str, str]:
        return {wire_name(name): name for name in self.tools}

    def real_name(self, name: str) -> str:
        return self._real_names.get(name, name)


class Model(Protocol):
    def request(self, prompt: Prompt) -> JsonObject: ...

    async def complete(self, prompt: Prompt, deadline: float) -> Completion: ...

    async def aclose(self) -> None: ...


def wire_name(name: str) -> str:
    """MCP allows dots and 128 characters in a tool's name; providers do not."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return name if safe == name and len(name) <= 64 else f"{safe[:57]}_{digest(name)[:6]}"


def parameters_of(tool: ToolSpec) -> JsonObject:
    return plain_object(tool.schema)


def attached_text(attachment: Attachment) -> str:
    return f"Attached file {attachment.name} ({attachment.media_type}):\n{attachment.text}"


def data_url(attachment: Attachment) -> str:
    return f"data:{attachment.media_type};base64,{''.join((attachment.base64 or '').split())}"


def api_url(base: str, route: str) -> str:
    """People give the host, its /v1 or the whole route."""
    base, mark, query = base.partition("?")
    base = base.rstrip("/").removesuffix(route)
    return f"{base}{'/v1' if base.count('/') == 2 else ''}{route}{mark}{query}"


def count_in(usage: Json, key: str) -> int | None:
    value = usage.get(key) if isinstance(usage, dict) else None
    return value if type(value) is int and 0 <= value < 10**12 else None
