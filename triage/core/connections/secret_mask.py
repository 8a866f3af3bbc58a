"""Keeping a secret out of whatever comes back from the server that it was sent to."""

import base64
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from triage.core.values import Json, map_leaves

HIDDEN = "[secret]"

#: A shorter secret is hidden only where it stands alone, or ordinary words would lose their middles.
_LONG = 8
#: Anything shorter is no secret, and is in every other reply.
_SHORTEST = 4
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", " ": r"\+"}


def _spellings(value: str) -> Iterator[str]:
    """A header's value, and the parts of it that a server might repeat without the rest."""
    scheme, _, token = value.rpartition(" ")
    yield from (value, token)
    yield from (part for part in re.findall(r"=([^;,=\s]+)", value) if len(part) >= _LONG)
    yield from (base64.b64encode(one.encode()).decode().rstrip("=") for one in (value, token) if len(one) >= _LONG)
    if scheme.lower() == "basic":
        with suppress(ValueError):
            yield base64.b64decode(token).decode().partition(":")[2]


def _escapable(char: str) -> str:
    """A character as JSON, a URL or HTML might write it."""
    if char.isalnum():
        return char
    code = ord(char)
    escapes = (rf"\\{{1,4}}u{code:04x}", f"%{code:02x}", f"&#0*{code};", f"&#x0*{code:x};", _ENTITIES.get(char))
    return rf"(?:(?i:{'|'.join(filter(None, escapes))})|\\{{0,4}}{re.escape(char)})"


def _pattern(secret: str) -> str:
    body = "".join(map(_escapable, secret))
    return body if len(secret) >= _LONG else rf"(?<!\w){body}(?!\w)"


class Mask:
    def __init__(self, secrets: Iterable[str]) -> None:
        found = {one for secret in secrets for one in _spellings(secret) if len(one) >= _SHORTEST}
        spellings = sorted(found, key=len, reverse=True)
        self._secrets = re.compile("|".join(map(_pattern, spellings))) if spellings else None

    def __bool__(self) -> bool:
        return self._secrets is not None

    def text(self, text: str) -> str:
        return self._secrets.sub(HIDDEN, text) if self._secrets else text

    def json(self, value: Json) -> Json:
        return map_leaves(value, lambda leaf: self.text(leaf) if isinstance(leaf, str) else leaf) if self else value
