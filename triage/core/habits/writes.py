"""The writes in a session, each with what had come before it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from triage.core.cases.catalogue import Catalogue
from triage.core.cases.tool_kinds import hands_over, kind_of, names_a_thing
from triage.core.transcript import Call, Transcript
from triage.core.values import Json

#: One word with a letter and a digit in it, such as `ZFA04Y` or `#W2378156`, or a long run of digits.
_LIKE_AN_ID = re.compile(r"(?=\S*\d)(?=\S*[A-Za-z])[\w#@.-]{4,}|\d{6,}", re.ASCII)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Write:
    call: Call
    #: The calls that had succeeded in earlier messages.
    earlier: tuple[Call, ...]
    #: The position of the user's latest message, if there was one.
    after: int | None


def changes_something(tool: str, tools: Catalogue) -> bool:
    """Handing over is left out: it changes no record, and nothing should stand in its way."""
    return kind_of(tool, tools) == "writes" and not hands_over(tool)


def writes_in(session: Transcript, tools: Catalogue) -> list[Write]:
    """Those that are not known to have failed."""
    writes = []
    earlier: tuple[Call, ...] = ()
    after = None
    for at, message in enumerate(session.messages):
        if message.role == "user":
            after = at
        for call in message.calls:
            if not call.failed and changes_something(call.tool, tools):
                writes.append(Write(call, earlier, after))
        earlier += tuple(call for call in message.calls if call.failed is False)
    return writes


def ids_in(value: Json, path: str = "") -> Iterator[tuple[str, Json]]:
    """The ids among a call's arguments, by dotted path. An id is known by its name or, in any language, its shape."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from ids_in(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from ids_in(item, f"{path}.{at}")
    elif path and _is_id(argument_name(path), value):
        yield path, value


def argument_name(path: str) -> str:
    """The last part of a dotted path that is not a row's number."""
    for part in reversed(path.split(".")):
        if not part.isdecimal():
            return part
    return path


def _is_id(name: str, value: Json) -> bool:
    if isinstance(value, bool) or not isinstance(value, str | int) or value == "":
        return False
    if names_a_thing(name):
        return True
    return isinstance(value, str) and bool(_LIKE_AN_ID.fullmatch(value)) and not _DATE.match(value)
