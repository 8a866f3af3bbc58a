"""One redaction of one whole: first learn from its fields, then search all its text at once.

A name is often typed before a field shows it to be one, so nothing is final until everything has been read.
"""

from bisect import bisect
from collections import Counter, defaultdict
from itertools import accumulate
from typing import Any

from triage.core.redaction.addresses import UNIT, Addresses, is_made
from triage.core.redaction.birth_dates import BirthDates, may_be_a_date, typed_birth_dates
from triage.core.redaction.credentials import Secrets, find_emails
from triage.core.redaction.fields import kind_of, kinds_in
from triage.core.redaction.hits import BETWEEN, Hit, Replaced, fold, substitute
from triage.core.redaction.names import Names
from triage.core.redaction.numbers import Numbers
from triage.core.redaction.plain import Plain
from triage.core.redaction.rules import Rules
from triage.core.redaction.stand_ins import StandIns
from triage.core.redaction.written_fields import written_fields
from triage.core.values import Json, JsonObject, is_number

#: Too short for a stand-in to be told from a real one, except by the name or street beside it.
_UNMARKED = ("postcode", "unit", "birth_date")
_NUMBER = (int, float)
_LONG_NUMBER = 10**6
_REPLACED_IN_PLACE = ("secret", "phone", "card", "national_id")


class RedactionPass:
    """Redacts several values as one whole: `add` each, call `finish`, then read the copies that `add` gave."""

    def __init__(self, stand_ins: StandIns, rules: Rules) -> None:
        self._stand_ins = stand_ins
        self._rules = rules
        self.names = Names(stand_ins)
        self._addresses = Addresses(stand_ins)
        self._dates = BirthDates(stand_ins)
        self._numbers = Numbers(stand_ins)
        self._secrets = Secrets(stand_ins)
        #: How often each stand-in was used, by its kind and its text.
        self._tally: Counter[tuple[str, str]] = Counter()
        #: Each string that is still to be searched, and the places in the copy that hold it.
        self._places: dict[str, list[tuple[Any, Any]]] = defaultdict(list)
        #: Every key, in order, and every object that may need one renamed.
        self._keys: dict[str, None] = {}
        self._objects: list[JsonObject] = []
        #: The kinds of the fields of each sort of object, since a result often lists many alike.
        self._layouts: dict[tuple[str, ...], tuple[str, ...]] = {}
        #: A smaller number, in a field of no kind, is nothing personal unless a pattern says so.
        self._least_searched = 0 if rules.has_patterns else _LONG_NUMBER
        #: The values of fields that were left as they are, which text that quotes them must not undo.
        self._left_alone: set[str] = set()

    @property
    def replaced(self) -> tuple[Replaced, ...]:
        return tuple(Replaced(kind, stand_in, times) for (kind, stand_in), times in self._tally.items())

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
        """Put a copy in place of `holder[at]`, learn from its fields, and note its strings for the search."""
        value = holder[at]
        if isinstance(value, str):
            if kind and value:
                self._read_field(holder, at, kind)
            elif value:
                self._search_later(value, holder, at)
        elif isinstance(value, dict):
            holder[at] = self._read_object(dict(value), about)
        elif isinstance(value, list):
            copy = list(value)
            holder[at] = copy
            for index in range(len(copy)):
                self._read(copy, index, about, kind)
        elif is_number(value) and 0 < value < 10**30 and value == int(value):  # exports write 4155550132.0
            self._read_whole_number(holder, at, kind)

    def _read_field(self, holder: Any, at: Any, kind: str) -> None:
        value = holder[at]
        redacted = self._redact_field(kind, value)
        holder[at] = redacted
        if redacted == value or _may_hold_more(kind, value):
            self._search_later(redacted, holder, at)

    def _read_whole_number(self, holder: Any, at: Any, kind: str) -> None:
        number = int(holder[at])
        digits = str(number)
        redacted = self._redact_field(kind, digits) if kind else digits
        if redacted != digits:
            holder[at] = _as_number(redacted)
        elif kind or number >= _LONG_NUMBER or self._rules.matches(digits):
            self._search_later(digits, holder, at)

    def _search_later(self, text: str, holder: Any, at: Any) -> None:
        self._places[text].append((holder, at))

    def _read_object(self, copy: JsonObject, about: str) -> JsonObject:
        self._objects.append(copy)
        layout = (about, *copy)
        kinds = self._layouts.get(layout)
        if kinds is None:
            kinds = self._layouts[layout] = kinds_in(about, tuple(copy))
            self._keys.update(dict.fromkeys(copy))
        # The fields as they were before any was replaced. Most objects have nothing personal, and never need it.
        original = None
        for (key, value), kind in zip(copy.items(), kinds, strict=True):
            if kind:
                original = original or dict(copy)
                is_stand_in = kind in _UNMARKED and _is_redacted(original)
                if is_stand_in or key in self._rules.plain_fields:
                    self._left_alone.add(str(value))
                    kind = ""
                self._read(copy, key, key, kind)
            elif isinstance(value, str) and value:  # by far the commonest, so it takes the shortest way
                self._places[value].append((copy, key))
            elif not isinstance(value, _NUMBER) or value >= self._least_searched:
                self._read(copy, key, key, "")
        return copy

    def _redact_field(self, kind: str, value: str) -> str:
        """Learn from a field. Gives its stand-in if the field decides that, else the value, to be searched as text."""
        if self._rules.excepts(value) or BETWEEN in value:
            return value
        if kind == "name":
            return self._redact_name(value)
        stand_in = self._learn_as_written(kind, value)
        if stand_in is None or stand_in == value:
            return value
        self._tally[_reported_kind(kind), stand_in] += 1
        return stand_in

    def _learn_as_written(self, kind: str, value: str) -> str | None:
        """As `_learn`, for a value that may hold escapes. In a secret, they are characters like any other."""
        if kind in ("secret", "maybe_secret", "reference") or value.isalnum():
            return self._learn(kind, value)
        plain = Plain(value)
        stand_in = self._learn(kind, plain.text)
        if stand_in is None or not plain.differs:
            return stand_in
        return plain.restore(Hit(0, len(plain.text), kind, stand_in)).stand_in

    def _redact_name(self, value: str) -> str:
        if value.isalpha():  # nearly always one word, which needs no search
            words = self.names.field(value)
            if len(words) == 1 and words[0].end - words[0].start == len(value) and words[0].stand_in != value:
                self._tally["name", words[0].stand_in.title()] += 1
                return words[0].stand_in
        plain = Plain(value)
        return substitute(value, map(plain.restore, self.names.field(plain.text)), self._tally)

    def _learn(self, kind: str, value: str) -> str | None:
        """Tell the finder for this kind about a value. Gives its stand-in, or None if the search is to replace it."""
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
                stand_in = self._numbers.field(kind, value)
                if kind == "national_id" and stand_in != value:
                    self._secrets.learn(kind, value)
                return stand_in
        return None

    def _learn_from_written_fields(self, text: str) -> list[Hit]:
        """Learn from the fields that are written out in the text, and give those to be replaced in place.

        A secret or a name has to be replaced where it stands, since one that is a plain word is looked for nowhere
        else.
        """
        hits = []
        for kind, start, end, is_delimited in written_fields(text):
            value = text[start:end]
            if value.rstrip(".") in self._left_alone or self._rules.excepts(value):
                continue
            if kind == "name" and is_delimited:
                for word in self.names.field(value):
                    hits.append(word._replace(start=start + word.start, end=start + word.end))
                continue
            stand_in = self._learn(kind, value)
            if kind in _REPLACED_IN_PLACE and is_delimited and stand_in and stand_in != value:
                hits.append(Hit(start, end, kind, stand_in))
        return hits

    def _learn_from_what_is_typed(self, text: str, folded: str, keys_from: int) -> None:
        """A birth date's stand-in looks like any date, so only the names beside it can tell that it is one."""
        self.names.learn_typed(text, folded, keys_from, self._numbers.references)
        if self.names.are_all_stand_ins:
            return
        for date in typed_birth_dates(text, folded):
            if date not in self._left_alone and not self._rules.excepts(date):
                self._learn("birth_date", date)

    def finish(self) -> None:
        """Search all the strings and keys, and write the stand-ins into the copies."""
        values = [value.replace(BETWEEN, "\ufffd") for value in self._places]
        keys = [key.replace(BETWEEN, "\ufffd") for key in self._keys]
        redacted = self._search(values, keys)

        for (old, places), new in zip(self._places.items(), redacted, strict=False):
            if new == old:
                continue
            for holder, at in places:
                holder[at] = new if isinstance(holder[at], str) else _as_number(new)

        renamed = {}
        for old, new in zip(self._keys, redacted[len(values) :], strict=False):
            if new != old:
                renamed[old] = new
        if renamed:
            for copy in self._objects:
                _rename_keys(copy, renamed)

    def _search(self, values: list[str], keys: list[str]) -> list[str]:
        """The values and then the keys, redacted. They are joined, so that each finder runs only once."""
        text = BETWEEN.join([*values, *keys])
        folded = fold(text)
        value_ends = list(accumulate(len(value) + 1 for value in values))
        keys_from = value_ends[-1] if values else 0
        hits = self._find(Plain(text), folded, keys_from)
        hits = self._rules.apply(text, folded, hits, self._stand_ins)
        places = list(self._places.values())

        def copies_at(position: int) -> int:
            """A value is searched once, however many places hold it. A key counts once."""
            if position >= keys_from:
                return 1
            return len(places[bisect(value_ends, position)])

        return substitute(text, hits, self._tally, copies_at).split(BETWEEN)

    def _find(self, plain: Plain, folded_as_written: str, keys_from: int) -> list[Hit]:
        """Hits in the written text. The order matters: of two that overlap, the first wins."""
        text, folded = plain.text, folded_as_written
        if plain.differs:
            folded = fold(text)
            keys_from = len(Plain(plain.written[:keys_from]).text)
        in_fields = self._learn_from_written_fields(text)
        self._learn_from_what_is_typed(text, folded, keys_from)
        # An escape may be part of a secret, as in the password of a URL, so those are looked for as written too.
        secrets = list(self._secrets.find(plain.written, folded_as_written))
        others = [
            *(self._secrets.recurring(text, folded) if plain.differs else ()),
            *find_emails(text, self._stand_ins),
            *self._dates.find(text),
            *self._numbers.find(text, folded),
            *self._addresses.find(text, folded, self._numbers.references),
            *self.names.find(text, folded, keys_from),
        ]
        if plain.differs:
            return [*map(plain.restore, in_fields), *secrets, *map(plain.restore, others)]
        return [*in_fields, *secrets, *others]


def _rename_keys(fields: JsonObject, renamed: dict[str, str]) -> None:
    """Rename keys in place, keeping their order."""
    if renamed.keys().isdisjoint(fields):
        return
    items = list(fields.items())
    fields.clear()
    for old, value in items:
        key = renamed.get(old, old)
        while key in fields:  # two spellings of one value must not cost an entry
            key += "_"
        fields[key] = value


def _reported_kind(kind: str) -> str:
    """Which of `hits.KINDS` a kind of field is counted under."""
    if kind in ("postcode", "unit"):
        return "address"
    return kind.removeprefix("maybe_")


def _may_hold_more(kind: str, value: str) -> bool:
    """Whether a field's stand-in may have left something, as in `Ann Lee <ann@example.org>` or `Apt 4, c/o Lee`."""
    if kind == "name":
        return not value.isalpha() and ("@" in value or any(map(str.isdigit, value)))
    if kind in ("phone", "unit"):
        return any(map(str.isalpha, value)) and not UNIT.fullmatch(value)
    return False


def _as_number(stand_in: str) -> int | str:
    return int(stand_in) if stand_in.isdecimal() else stand_in


def _is_redacted(fields: JsonObject) -> bool:
    """Whether the person or address in this object is a stand-in already."""
    for key, value in fields.items():
        if kind_of(key) not in ("name", "maybe_name", "street", "line1"):
            continue
        parts = value.values() if isinstance(value, dict) else [value]
        if any(isinstance(part, str) and is_made(part) for part in parts):
            return True
    return False
