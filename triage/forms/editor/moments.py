"""A date and time as people write them. A case stores it as ISO text."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

from triage.core.cases.sentences import show
from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.core.values import Json, as_number
from triage.formats.files.times import AmbiguousTime, cell_time
from triage.forms.editor.controls import Posted, Text

_EXAMPLE = "1 March 2026, 09:30"
#: Not CST, IST or BST, each of which names several zones.
_ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"CET": 1, "CEST": 2, "JST": 9}
_CLOCK_AND_ZONE = re.compile(
    r"(?P<when>[^:]*(?::\d\d){1,2}(?: [AP]M)?) ?"
    r"(?:(?:UTC|GMT)? ?(?P<hours>[+-]\d\d??):?(?P<minutes>\d\d)?|(?P<name>[A-Z]+))?"
)
_TIDYING = (
    (r",|\bAT\b|^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*", " "),
    (r"(?<=\d)(?:ST|ND|RD|TH)\b(?: OF\b)?", ""),
    (r"(?<=\d)T(?=\d)", " "),
    (r"(?<=\d) ?([AP])\.?M\b\.?", r" \1M"),
    (r"(?<= )(\d\d?)(?= [AP]M)", r"\1:00"),
    (r"\s+", " "),
)
#: An earlier time that was typed as a bare number, as "2026" would be, was not meant as seconds since 1970.
_EARLIEST_YEAR = 1980


def moment_in_words(iso: str) -> str:
    with suppress(ValueError):
        day = date.fromisoformat(iso)
        return f"{day.day} {day:%B %Y}"
    time = datetime.fromisoformat(iso)
    clock = f"{time:%H:%M:%S}" if time.second else f"{time:%H:%M}"
    return f"{time.day} {time:%B %Y}, {clock} {time:%Z}".strip()


def read_moment(typed: str) -> str:
    """ISO text stays as it is. Any other time is in UTC unless it ends with its zone."""
    with suppress(ValueError):
        datetime.fromisoformat(typed)
        return typed
    shown, text = show(shorten(typed, 50)), typed[:100].upper()
    for written, tidy in _TIDYING:
        text = re.sub(written, tidy, text).strip()
    parts = _CLOCK_AND_ZONE.fullmatch(text)
    try:
        time = cell_time(parts["when"] if parts else text, "")
    except AmbiguousTime:
        raise InvalidInput(f"{shown} could have the day or the month first. Name the month, as in {_EXAMPLE}") from None
    except InvalidInput:
        time = None
    is_count = as_number(text) is not None
    if time is None or (is_count and time.year < _EARLIEST_YEAR):
        raise InvalidInput(f"{shown} is not a real date and time, with its year. Pick one, or type it as {_EXAMPLE}")
    if ":" not in text and not is_count:
        return time.date().isoformat()
    return time.replace(tzinfo=None).isoformat() + (_offset(parts) if parts else "Z")


def _offset(parts: re.Match[str]) -> str:
    name = parts["name"] or "UTC"
    hours, minutes = parts["hours"] or f"{_ZONES.get(name, 0):+}", parts["minutes"] or "00"
    if name not in _ZONES or abs(int(hours)) > 23 or int(minutes) > 59:
        raise InvalidInput("its time zone is not clear. Give the hours from UTC, such as +01:00")
    offset = f"{hours[0]}{abs(int(hours)):02}:{minutes}"
    return "Z" if offset[1:] == "00:00" else offset


@dataclass(frozen=True)
class Moment(Text):
    """Left untouched, it comes back as it was stored, from the hidden copy."""

    placeholder: str = f"Such as {_EXAMPLE}"
    empty: Json = None

    def _as_typed(self, value: Json) -> str:
        with suppress(TypeError, ValueError):
            return moment_in_words(value)
        return ""

    def read(self, posted: Posted, name: str) -> Json:
        text = super().read(posted, name)
        return read_moment(text.strip()) if isinstance(text, str) and text.strip() else None
