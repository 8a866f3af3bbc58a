"""One redaction of one whole: first learn from its fields, then search all its text at once.

A name is often typed before a field shows it to be one, so nothing is final until everything has been read.
"""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from triage.core.redaction.addresses import UNIT, Addresses, is_made
from triage.core.redaction.birth_dates import BirthDates, may_be_a_date
from triage.core.redaction.credentials import Secrets, find_emails
from triage.core.redaction.fields import kind_in, kind_of
from triage.core.redaction.hits import BETWEEN, Hit, Replaced, fold, substitute
from triage.core.redaction.names import Names
from triage.core.redaction.numbers import Numbers
from triage.core.redaction.rules import Rules
from triage.core.redaction.stand_ins import StandIns
from triage.core.values import Json, JsonObject, is_number

#: A field written out in text, as in JSON that was cut short, a Python repr or a query string.
_WRITTEN_VALUE = re.compile(
    r"""[:=] ?(?:\\*(["'])(?P<quoted>(?:[^"'\\\n\x00]|\b'\b){2,200})\\*\1"""
    r"|(?P<bare>(?=[\w./+-]{0,99}\d)[\w./+-]{6,100}))"
)
_WRITTEN_KEY = re.compile(r"""["'\\ ]{0,4}([\w-]{3,40})""")
#: Too short for a stand-in to be told from a real one, except by the name or street beside it.
_UNMARKED = ("postcode", "unit", "birth_date")


class RedactionPass:
    def __init__(self, stand_ins: StandIns, rules: Rules) -> None:
        self._stand_ins, self._rules = stand_ins, rules
        self.names, self._addresses, self._dates = Names(stand_ins), Addresses(stand_ins), BirthDates(stand_ins)
        self._numbers, self._secrets = Numbers(stand_ins), Secrets(stand_ins)
        self._tally: Counter[tuple[str, str]] = Counter()
        #: Each string that is still to be searched, and the places in the copy that hold it.
        self._places: dict[str, list[tuple[Any, Any]]] = {}
        self._keys: dict[str, None] = {}
        self._objects: list[JsonObject] = []
        #: The values of fields that were left as they are, which text that quotes them must not undo.
        self._left: set[str] = set()

    @property
    def replaced(self) -> tuple[Replaced, ...]:
        return tuple(Replaced(kind, made, times) for (kind, made), times in self._tally.items())

    def add(self, value: Json, about: str = "") -> list[Json]:
        """A list of one: the value's copy, which is redacted by `finish`. `about` is what holds it, such as a tool."""
        box = [value]
        self._read(box, 0, about, "")
        return box

    def add_id(self, text: str) -> JsonObject:
        """An object whose one key is the id, redacted by `finish` as sparingly as keys are."""
        self._keys[text] = None
        self._objects.append({text: None})
        return self._objects[-1]

    def _read(self, holder: Any, at: Any, about: str, kind: str) -> None:
        value = holder[at]
        if isinstance(value, str):
            holder[at] = made = self._field(kind, value) if kind and value else value
            if value and (made == value or _may_hold_more(kind, value)):
                self._places.setdefault(made, []).append((holder, at))
        elif isinstance(value, dict):
            holder[at] = self._read_object(dict(value), about)
        elif isinstance(value, list):
            holder[at] = copy = list(value)
            for index in range(len(copy)):
                self._read(copy, index, about, kind)
        elif is_number(value) and 0 < value < 10**30 and value == int(value):  # exports write 4155550132.0
            digits = str(int(value))
            if kind and (made := self._field(kind, digits)) != digits:
                holder[at] = _as_number(made)
            elif kind or value >= 10**6 or self._rules.matches(digits):
                self._places.setdefault(digits, []).append((holder, at))

    def _read_object(self, copy: JsonObject, about: str) -> JsonObject:
        self._objects.append(copy)
        self._keys.update(dict.fromkeys(copy))
        original = None
        for key in copy:
            kind = kind_in(key, about, copy) if kind_of(key) or kind_of(about) else ""
            if kind:
                original = original or dict(copy)
                if key in self._rules.plain_fields or (kind in _UNMARKED and _is_redacted(original)):
                    self._left.add(str(copy[key]))
                    kind = ""
            self._read(copy, key, key, kind)
        return copy

    def _field(self, kind: str, value: str) -> str:
        """Learn from a field. Gives its stand-in if the field decides that, else the value, to be searched as text."""
        if self._rules.excepts(value) or BETWEEN in value:
            return value
        if kind == "name":
            return substitute(value, self.names.field(value), self._tally)
        made = self._learn(kind, value)
        if made is None or made == value:
            return value
        self._tally["address" if kind in ("postcode", "unit") else kind.removeprefix("maybe_"), made] += 1
        return made

    def _learn(self, kind: str, value: str) -> str | None:
        match kind:
            case "person":
                self.names.person(value)
            case "user_name" if value.istitle():
                self.names.field(value)
            case "handle" | "user_name":
                self.names.handle(value)
            case "street":
                self._addresses.street(value)
            case "birth_date":
                if not self._dates.learn(value) and may_be_a_date(value):
                    self._secrets.learn(kind, value)
                    return self._stand_ins.scramble(value)
            case "reference":
                self._numbers.references.add(value.lstrip("#"))
            case "unit":
                return self._addresses.unit(value)
            case "postcode":
                return self._addresses.postcode(value)
            case "maybe_secret" if len(value) < 20 and not any(map(str.isdigit, value)):
                return None
            case "secret" | "maybe_secret":
                return self._secrets.field(value)
            case "phone":
                return self._numbers.phones(value)
            case "card" | "national_id":
                made = self._numbers.field(kind, value)
                if kind == "national_id" and made != value:
                    self._secrets.learn(kind, value)
                return made
        return None

    def _written_fields(self, text: str) -> Iterator[Hit]:
        """Learn from each. A secret is replaced where it stands too, since a plain one is looked for nowhere else."""
        for found in _WRITTEN_VALUE.finditer(text):
            key = _WRITTEN_KEY.match(text[max(found.start() - 44, 0) : found.start()][::-1])
            kind, value = kind_of(key[1][::-1]) if key else "", found["quoted"] or found["bare"]
            if not kind or value.rstrip(".") in self._left or self._rules.excepts(value):
                continue
            if kind == "name" and found["quoted"]:
                self.names.field(value)
            elif (made := self._learn(kind, value)) and made != value and kind == "secret" and found["quoted"]:
                yield Hit(*found.span("quoted"), kind, made)

    def finish(self) -> None:
        values = [value.replace(BETWEEN, "\ufffd") for value in self._places]
        keys = [key.replace(BETWEEN, "\ufffd") for key in self._keys]
        made = self._search(values, keys)
        for (value, places), new in zip(self._places.items(), made, strict=False):
            if new != value:
                for holder, at in places:
                    holder[at] = new if isinstance(holder[at], str) else _as_number(new)
        self._rename({key: new for key, new in zip(self._keys, made[len(values) :], strict=False) if new != key})

    def _search(self, values: list[str], keys: Iterable[str]) -> list[str]:
        text = BETWEEN.join([*values, *keys])
        folded, keys_from = fold(text), sum(map(len, values)) + len(values)
        written = list(self._written_fields(text))
        hits = [
            *written,
            *self._secrets.find(text, folded),
            *find_emails(text, self._stand_ins),
            *self._dates.find(text),
            *self._numbers.find(text, folded),
            *self._addresses.find(text, folded, self._numbers.references),
            *self.names.find(text, folded, keys_from),
        ]
        hits = self._rules.apply(text, folded, hits, self._stand_ins)
        ends = list(accumulate(len(value) + 1 for value in values)) if hits else []
        copies = [*map(len, self._places.values()), 1]
        return substitute(text, hits, self._tally, lambda at: copies[bisect(ends, at)]).split(BETWEEN)

    def _rename(self, renamed: dict[str, str]) -> None:
        for copy in self._objects if renamed else ():
            if not renamed.keys().isdisjoint(copy):
                items = list(copy.items())
                copy.clear()
                for key, item in items:
                    key = renamed.get(key, key)
                    while key in copy:  # two spellings of one value must not cost an entry
                        key += "_"
                    copy[key] = item


def _may_hold_more(kind: str, value: str) -> bool:
    """Whether a field's stand-in may have left something, as in `Ann Lee <ann@example.org>` or `Apt 4, c/o Lee`."""
    if kind == "name":
        return "@" in value or any(map(str.isdigit, value))
    return kind in ("phone", "unit") and any(map(str.isalpha, value)) and not UNIT.fullmatch(value)


def _as_number(made: str) -> int | str:
    return int(made) if made.isdecimal() else made


def _is_redacted(fields: JsonObject) -> bool:
    """Whether the person or address in this object is a stand-in already."""
    values = (value for key, value in fields.items() if kind_of(key) in ("name", "maybe_name", "street", "line1"))
    flat = (item for value in values for item in (value.values() if isinstance(value, dict) else [value]))
    return any(isinstance(item, str) and is_made(item) for item in flat)
