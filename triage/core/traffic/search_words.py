"""The words that a session is found by. They are cut here, so that both databases find the same sessions."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from triage.core.session import SessionData
from triage.core.unspaced import UNSPACED
from triage.core.values import dumps

#: Scripts that are written without spaces are indexed a character at a time.
_WORD = re.compile(rf"[^\W_{UNSPACED}]{{1,40}}|[^\W_]")
_ASCII_WORD = re.compile(r"[a-z0-9]{1,40}")
_ACCENT = re.compile("[\u0300-\u036f]")
_ESCAPE = re.compile(r"\\[nrt\\]")
#: PostgreSQL's tsvector holds a megabyte.
_MAX_BYTES = 600_000


def words_in(text: str) -> list[str]:
    """Each once, in lower case and without accents."""
    if text.isascii():
        return list(dict.fromkeys(_ASCII_WORD.findall(text.lower())))
    plain = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))).casefold()
    return list(dict.fromkeys(_WORD.findall(plain)))


@lru_cache(maxsize=1024)
def facet(name: str, value: str) -> str:
    """A word that stands for an exact value, such as a tool's name. No text has it, since "§" is no letter."""
    return "§" + hashlib.sha256(f"{name}:{value}".encode(errors="replace")).hexdigest()[:16]


def session_words(session: SessionData, notes: Iterable[str] = ()) -> str:
    """With its flags' `notes`. The system prompt is left out: every session would match it."""
    calls = session.transcript.calls
    facets = {facet("tool", call.tool) for call in calls}
    facets |= {facet("status", session.status), facet("agent_version", session.agent_version)}
    said = [message.text for message in session.transcript.messages if message.role != "system"]
    data = [[[call.tool, call.args or "", call.result or ""] for call in calls], session.metadata]
    words = words_in(" ".join([session.id, *said, *notes, _ESCAPE.sub(" ", dumps(data))]))
    return " ".join([*facets, *words]).encode()[:_MAX_BYTES].decode(errors="ignore").rstrip()
