"""Street addresses: known by their shape, or learnt from fields."""

import re
from collections.abc import Iterator

from triage.core.redaction.hits import Hit, fold, occurrences
from triage.core.redaction.stand_ins import StandIns, is_made_name
from triage.core.redaction.vocabulary import NOT_A_STREET, STREET_TYPES

_STREET = re.compile(
    r"(?P<number>[0-9](?<![\w$€£#:][0-9])(?<![0-9][.,][0-9])[0-9]{0,4}[A-Za-z]?) {1,2}"
    r"(?P<name>(?:[^\W_][\w'’-]{0,24}\.? ){0,2}?[^\W_][\w'’-]{0,24}) "
    rf"(?P<type>(?i:{'|'.join(STREET_TYPES)}))\b"
)
_PLAINLY_A_STREET = frozenset({"street", "avenue", "ave", "boulevard", "blvd"})
_POSTCODE_AT_END = re.compile(r"\b(?:\d{5}(?:-\d{4})?|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d)\b")
UNIT = re.compile(r"\b(?:suite|ste|apt|apartment|unit|flat)\.? #?\d\w{0,5}", re.IGNORECASE)
_NOT_POSTAL = re.compile(r"@|://|^0x|^[\da-fA-F.:]+$")


class Addresses:
    def __init__(self, stand_ins: StandIns) -> None:
        self._stand_ins = stand_ins
        #: What to look for, in lower case: "elm street" with the length of "elm", or whole lines, units and postcodes.
        self._streets: dict[str, int] = {}
        self._lines: set[str] = set()
        self._units: set[str] = set()
        self._postcodes: set[str] = set()

    def street(self, value: str) -> None:
        """Learn an address line, or a whole address in one field."""
        if len(value) > 200 or _NOT_POSTAL.search(value) or is_made(value):
            return
        if found := _STREET.search(value):
            self._streets[fold(f"{found['name']} {found['type']}")] = len(found["name"])
        elif line := next((part for part in map(str.strip, re.split("[,\n]", value)) if _is_line(part)), None):
            self._lines.add(fold(line))
        for unit in UNIT.findall(value):
            self.unit(unit)
        for code in _POSTCODE_AT_END.findall(value, found.end() if found else 1):
            self.postcode(code)

    def unit(self, value: str) -> str:
        if not any(map(str.isdigit, value)):
            return value
        if len(value) > 4 and not value.isdigit():
            self._units.add(fold(value))
        return self._stand_ins.digits(value)

    def postcode(self, value: str) -> str:
        if not 3 <= len(value) <= 10 or not any(map(str.isdigit, value)):
            return value
        self._postcodes |= {code for code in (fold(value), fold(value).partition("-")[0]) if len(code) > 3}
        return self._stand_ins.postcode(value)

    def find(self, text: str, folded: str, references: set[str]) -> Iterator[Hit]:
        for start, end in occurrences(self._lines, folded):
            yield Hit(start, end, "address", self._line(folded[start:end]))
        yield from self._by_shape(text)
        for start, end in occurrences(self._streets, folded):
            cut = start + self._streets[folded[start:end]]
            yield Hit(start, end, "address", self._stand_ins.name(text[start:cut]) + text[cut:end])
        for start, end in occurrences(self._units, folded):
            yield from self._unit_hits(text[start:end], start)
        for start, end in occurrences(self._postcodes - references, folded):
            if not _is_part_of_more(text, start, end):
                yield Hit(start, end, "address", self._stand_ins.postcode(text[start:end]))

    def _unit_hits(self, unit: str, start: int) -> Iterator[Hit]:
        """Only digits change in a unit, so one with more words, as in `Apt 4, c/o Lee`, leaves those to be found."""
        made = self._stand_ins.digits(unit)
        if UNIT.fullmatch(unit):
            yield Hit(start, start + len(unit), "address", made)
            return
        for digits in re.finditer(r"\d+", made):
            yield Hit(start + digits.start(), start + digits.end(), "address", digits[0])

    def _by_shape(self, text: str) -> Iterator[Hit]:
        known = {street[:length] for street, length in self._streets.items()}
        for found in _STREET.finditer(text):
            number, name, kind = found.groups()
            if fold(name) in known or _reads_as_street(number, name, kind):
                self._streets.setdefault(fold(f"{name} {kind}"), len(name))
                made = f"{self._stand_ins.house_number(number, name)} {self._stand_ins.name(name)} {kind}"
                yield Hit(*found.span(), "address", made)

    def _line(self, line: str) -> str:
        return f"{self._stand_ins.house_number('', line)} {self._stand_ins.name(line).title()} Street"


def is_made(value: str) -> bool:
    """Whether a name or an address is a stand-in already."""
    return any(map(is_made_name, value.split()[:3]))


def _is_line(part: str) -> bool:
    """One plain word, as in `"address": "home"`, is no address."""
    has_words = any(map(str.isalpha, part)) and not UNIT.fullmatch(part)
    return has_words and len(part) > 5 and (any(map(str.isdigit, part)) or (" " in part and part.istitle()))


def _reads_as_street(number: str, name: str, kind: str) -> bool:
    words = name.split()
    if not NOT_A_STREET.isdisjoint(map(fold, words)):
        return False
    if kind.lower() in _PLAINLY_A_STREET:
        return True
    return kind[0].isupper() and not any(word[0].islower() for word in words) and (len(number) > 1 or kind == "Road")


def _is_part_of_more(text: str, start: int, end: int) -> bool:
    """A price, an order number or a date that happens to hold a postcode's digits."""
    before, after = text[max(start - 1, 0) : start], text[end : end + 2]
    return (before != "" and (before in "$€£#_." or before.isalpha())) or bool(re.match(r"[.-]\d|[^\W\d]", after))
