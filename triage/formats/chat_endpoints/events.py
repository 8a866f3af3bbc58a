"""Server-sent events."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FIRST_LINE = re.compile(r"\s*(data|event|id|retry|):")
#: Not `splitlines`, which also splits at characters that JSON may hold unescaped.
_LINE_END = re.compile(r"\r\n|\r|\n")


class Event(NamedTuple):
    #: Blank for the default kind, "message".
    name: str
    data: str


def is_event_stream(text: str) -> bool:
    """No JSON document begins as a stream does, so the content type, which servers forget, is not needed."""
    return _FIRST_LINE.match(text) is not None


def read_events(text: str) -> Iterator[Event]:
    """A line that is no field at all is kept, as an event of its own, since it may say what an agent did."""
    name = ""
    data: list[str] = []
    for line in [*_LINE_END.split(text.lstrip()), ""]:
        field, _, value = line.partition(":")
        value = value.removeprefix(" ")
        if not line:
            if data or name:
                yield Event("" if name == "message" else name, "\n".join(data))
            name, data = "", []
        elif field == "event":
            name = value
        elif field == "data":
            data.append(value)
        elif field not in ("", "id", "retry") and line.strip():
            yield Event("stray line", line)
