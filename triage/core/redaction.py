"""Replacing personal data with stand-ins, before anything is stored."""

import hmac
import re
from dataclasses import dataclass, replace

from stdnum import luhn

from triage.core.session import Flag, Session
from triage.core.transcript import Transcript
from triage.core.values import Json, map_leaves

_EMAIL = re.compile(r"(?<![\w.+%-])[\w.+%-]{1,64}(?:'[\w.+%-]{1,64})?@(?:[^\W_][\w-]{0,62}\.){1,8}[^\W\d_]{2,24}")
_CARD = re.compile(
    r"(?<![\w.-])(?:\d{13,19}|\d{4}([ -])\d{6}\1\d{4,5}|\d{4}([ -])\d{4}\2\d{4}\2\d{4})(?![\w-]|\.\d)", re.ASCII
)
#: The card networks' prefixes and lengths. Most long order numbers fail these even when they pass Luhn.
_ISSUED = re.compile(r"4\d{12}(\d{3}){0,2}|(5[1-5]|2[2-7]|35)\d{14}|3[47]\d{13}|3[0689]\d{12}|6\d{15,18}")


@dataclass(frozen=True, slots=True)
class RedactedSession:
    """The only kind of session that actions store. Only a `Redactor` makes one."""

    session: Session


class Redactor:
    """A value always gets the same stand-in under one key, so a redacted session still works as a fixture."""

    def __init__(self, key: bytes) -> None:
        self._key = key

    def session(self, session: Session) -> RedactedSession:
        redacted = replace(
            session,
            id=self.text(session.id),
            transcript=Transcript.from_json(self.value(session.transcript.to_json())),
            agent_version=self.text(session.agent_version),
            status=self.text(session.status),
            metadata=self.value(session.metadata),
            flags=tuple(Flag(flag.reason, self.text(flag.note)) for flag in session.flags),
        )
        return RedactedSession(redacted.with_id())

    def value(self, value: Json) -> Json:
        return map_leaves(value, self._leaf)

    def text(self, text: str) -> str:
        if "@" in text:
            text = _EMAIL.sub(self._email, text)
        return _CARD.sub(self._card, text)

    def _leaf(self, leaf: Json) -> Json:
        if isinstance(leaf, str):
            return self.text(leaf)
        return int(self.text(str(leaf))) if type(leaf) is int and leaf > 10**12 else leaf

    def _number(self, value: str) -> int:
        return int.from_bytes(hmac.digest(self._key, value.encode(), "sha256"))

    def _email(self, match: re.Match[str]) -> str:
        return f"customer{self._number(match[0].casefold()) % 10**10:010}@example.com"

    def _card(self, match: re.Match[str]) -> str:
        digits = re.sub(r"\D", "", match[0])
        if not _ISSUED.fullmatch(digits) or not luhn.is_valid(digits):
            return match[0]
        body = digits[:2] + str(self._number(digits))[-(len(digits) - 3) :]
        stand_in = iter(body + luhn.calc_check_digit(body))
        return re.sub(r"\d", lambda _: next(stand_in), match[0])
