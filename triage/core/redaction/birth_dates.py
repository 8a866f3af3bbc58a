"""Birth dates: learnt from fields and from the words before them, then found however they are written.

The year is kept, and so roughly the age.
"""

import datetime
import re
from collections.abc import Iterator

from triage.core.redaction.hits import BETWEEN, Hit
from triage.core.redaction.stand_ins import StandIns, in_case
from triage.core.redaction.vocabulary import MONTHS

_MONTH = rf"(?P<a>{'|'.join(f'{month[:3]}(?:{month[3:]})?' for month in MONTHS)}|sept)\.?"
_DAY, _YEAR = r"(?P<b>\d\d?)(?P<th>st|nd|rd|th)?", r"(?P<year>(?:19|20)\d\d)"
_FORMS = [
    re.compile(rf"(?<![^\W_]){form}(?!\d)", re.IGNORECASE)
    for form in (
        rf"{_YEAR}[-/.](?P<a>\d\d?)[-/.](?P<b>\d\d?)",
        rf"(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.]{_YEAR}",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"{_DAY}(?: of |[ -]){_MONTH},?[ -]{_YEAR}",
        rf"{_YEAR}(?P<a>\d\d)(?P<b>\d\d)",
    )
]
_NUMBERS = {month[:3]: number for number, month in enumerate(MONTHS, 1)}

_CLUES = ("birth", "dob", "d.o.b", "born", "bday", "b-day", "geb", "naissance", "nacimiento")
_CUE = re.compile(
    r"(?<![^\W_])(?:birth(?: ?date|day)?|dob|d\.o\.b\.?|born|b-?day|geburtsdatum|geboren(?: am)?|naissance|nacimiento)"
    r"(?![^\W_])"
)
#: What may stand between the cue and its date. "Date of birth for Ann Lee is" does; another field's label does not.
_LINK = re.compile(
    r"(?: (?:for|of)(?: [^\W\d]+){1,3}?)?(?:[\s*:=,(\"'-]|\b(?:is|was|it|s|on|the|to|should|be)\b){0,12}"
)
_SHORT_DATE = re.compile(r"\d\d?([-/.])\d\d?\1\d\d(?!\d)")
_TO_THE_ANSWER = re.compile(r"[^\x00]{0,200}\x00(?:it'?s |it is )?")
_ANY_YEAR = re.compile(rf"(?<!\d){_YEAR}(?!\d)")
#: Further from its cue, a date must be this old, or it may be that of a flight or an order.
_YEARS_AGO = 12
_ANSWER_WITHIN = 1500


def _parts(date: re.Match[str]) -> tuple[int, int, int]:
    first = int(date["a"]) if date["a"].isdigit() else _NUMBERS.get(date["a"][:3].lower(), 0)
    return int(date["year"]), first, int(date["b"])


def _identity(date: re.Match[str]) -> tuple[int, int, int]:
    year, first, second = _parts(date)
    return year, min(first, second), max(first, second)


def may_be_a_date(value: str) -> bool:
    """For one in a form that is not read, such as 04/05/90. A year alone is kept, as it is in any date."""
    digits = re.sub(r"\D", "", value)
    return len(value) <= 30 and len(digits) >= 4 and bool(digits.strip("0")) and not re.fullmatch(_YEAR, value)


def typed_birth_dates(text: str, folded: str) -> Iterator[str]:
    """Dates straight after words such as "born on", and old ones in the rest of that message or in the next."""
    searched_to = 0
    for cue in _cues(folded):
        yield from _date_straight_after(cue, text)
        end = cue.end() + len(BETWEEN.join(text[cue.end() : cue.end() + _ANSWER_WITHIN].split(BETWEEN)[:2]))
        for year in _ANY_YEAR.finditer(text, max(cue.end(), searched_to), end):
            if int(year[0]) <= _this_year() - _YEARS_AGO:
                yield from (date[0] for date in _dates_with_year_at(text, year.start()))
        searched_to = end


def _date_straight_after(cue: re.Match[str], text: str) -> Iterator[str]:
    """Nobody was born after this year, and a birthday in this year is a party."""
    latest = _this_year() - 1 if cue[0].endswith("day") else _this_year()
    link = _LINK.match(cue.string, cue.end())
    at = link.end() if link else cue.end()
    for form in _FORMS:
        if (date := form.match(text, at)) and int(date["year"]) <= latest:
            yield date[0]
    places = [at]
    if answer := _TO_THE_ANSWER.match(cue.string, cue.end()):
        places.append(answer.end())
    for place in places:
        if date := _SHORT_DATE.match(text, place):
            yield date[0]


def _this_year() -> int:
    return datetime.datetime.now(datetime.UTC).year


def _cues(folded: str) -> list[re.Match[str]]:
    cues = []
    for clue in _CLUES:
        at = folded.find(clue)
        while at >= 0:
            if cue := _CUE.match(folded, at):
                cues.append(cue)
            at = folded.find(clue, at + 1)
    return sorted(cues, key=re.Match.start)


def _dates_with_year_at(text: str, at: int) -> Iterator[re.Match[str]]:
    for form in _FORMS:
        for date in form.finditer(text, max(at - 22, 0), at + 11):
            if date.start("year") == at:
                yield date


class BirthDates:
    def __init__(self, stand_ins: StandIns) -> None:
        self._stand_ins = stand_ins
        self._known: set[tuple[int, int, int]] = set()

    def learn(self, value: str) -> bool:
        """False if it cannot be read as a date."""
        if date := next(filter(None, (form.match(value.strip()) for form in _FORMS)), None):
            _, low, high = identity = _identity(date)
            if 1 <= low <= 12 and high <= 31:
                self._known.add(identity)
                return True
        return False

    def find(self, text: str) -> Iterator[Hit]:
        for year in sorted({str(year) for year, _, _ in self._known}):
            at = text.find(year)
            while at >= 0:
                for date in _dates_with_year_at(text, at):
                    if _identity(date) in self._known:
                        yield Hit(*date.span(), "birth_date", self._rewritten(date))
                        break
                at = text.find(year, at + 4)

    def _rewritten(self, date: re.Match[str]) -> str:
        first, second = self._stand_ins.day_and_month(*_parts(date))
        if date["a"].isdigit():
            width = min(len(date["a"]), len(date["b"]))
            changes = {"a": f"{first:0{width}}", "b": f"{second:0{width}}"}
        else:
            month = MONTHS[first - 1][: None if date["a"].lower() in MONTHS else 3]
            changes = {"a": in_case(date["a"], month.title()), "b": str(second)} | ({"th": ""} if date["th"] else {})
        written = date[0]
        for group in sorted(changes, key=date.start, reverse=True):
            start, end = (place - date.start() for place in date.span(group))
            written = written[:start] + changes[group] + written[end:]
        return written
