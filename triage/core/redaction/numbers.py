"""Numbers that identify a person: cards, phones, IBANs and national ids. Order and product numbers must survive."""

import re
from collections.abc import Iterator
from importlib import import_module
from math import gcd
from string import ascii_lowercase

from stdnum import iban, luhn

from triage.core.redaction.hits import BETWEEN, Hit
from triage.core.redaction.stand_ins import StandIns, bare

#: Every pattern that scans a whole text begins with a digit, which lets the engine skip to the next one.
_RUN = re.compile(r"[0-9](?:(?:[ .-]|\)[ -]?| ?\(| - )?[0-9]){6,}")
_DIGITS = re.compile(r"\d{7,}")
_CARD = re.compile(r"(?<![\d.])(?:\d{13,19}|\d{4}([^\d.])\d{6}\1\d{4,5}|\d{4}(\D)\d{4}\2\d{4}\2\d{4})(?!\d)")
#: The card networks' prefixes and lengths. Most long order numbers fail these even when they pass Luhn.
_ISSUED = re.compile(r"4\d{12}(\d{3}){0,2}|(5[1-5]|2[2-7]|35)\d{14}|3[47]\d{13}|3[0689]\d{12}|6\d{15,18}")
_NATIONAL_PHONE = re.compile(
    r"(?<![\d.-])(?:(?:1[ .-]?\(?)?[2-9]\d\d(?:\)[ -]?|[ .-])\d{3}[ .-]\d{4}"
    r"|0[1-9]\d{0,3}\)?[ -]\d{3,4}[ -]?\d{3,4}|0[1-9](?:[ .]\d\d){4})(?![.-]?\d)"
)
_DATE = re.compile(r"(?:19|20)\d\d[.-]\d\d?[.-]\d\d?\b|\d\d?[.-]\d\d?[.-](?:19|20)\d\d\b|\d+\.\d+$")
_LINK = r"(?:\W{1,4}(?:number|no|is|me|us|at|on|to))*\W{0,5}$"
_SAYS_PHONE = re.compile(rf"\b(?:(?:tele|cell)?phone|mobile|cell|tel|call|text|reach|fax|whatsapp){_LINK}")
_ABOUT_A_PHONE = re.compile(r"\b(?:tele)?phone (?:number )?(?:for|on|of|with)\b")
#: A number that goes on from a word is part of a code. The letter of an escape such as `\n` is no word.
_IN_A_CODE = re.compile(r"(?<!\\)[a-z]-?\Z")
#: What stands between two numbers in one field, or before an extension.
_BETWEEN_PHONES = re.compile(r"([^\W\d_]+|[,;|\n]|(?<=\d{7})[ /]+(?=\S{7})| / (?=\S{10}))")
_SAYS_ID = re.compile(rf"\b(?:ssn|social security|passport|national id|tax id){_LINK}")
#: A part of each word of those two, which is quicker to look for.
_PHONE_CLUES = ("phone", "mobile", "ll", "tel", "text", "reach", "fax", "whatsapp")
_ID_CLUES = ("ssn", "social", "passport", "l id", "x id")
_SAYS_REFERENCE = re.compile(rf"(?:\b(?:order|item|product|tracking|invoice|sku|part|serial)(?: id)?{_LINK}|#\Z)")
_COORDINATES = re.compile(r"\d{1,3}\.\d+(?:[ -]\d{1,3}\.\d+)+")
#: What shows numbers with only spaces between them to be quantities: their roundness, a unit, or what they are called.
_SPACED = re.compile(r"[1-9]\d*(?: [1-9]\d*)+")
_LONGEST_SERIES = 1000
_ROUND_STEPS = (10, 16, 25)
_SAYS_CONTACT = re.compile(rf"\b(?:number|contact|ring|dial|me|us){_LINK}")
_UNIT = re.compile(
    r" ?(?:%|(?:[mnµ]?s|sec(?:ond)?s?|min(?:ute)?s|[kmg]i?b|bytes|px|pixels|[mck]m|[mk]?g|ml|[km]?hz|rpm|dpi|tokens"
    r"|units|items|rows|points|dollars|euros|usd|eur|respectively)\b)"
)
_SAYS_QUANTITIES = re.compile(
    r"\b(?:took|measured|scored|sizes|values|scores|counts|totals|prices|amounts|quantities|readings|dimensions|"
    r"widths|heights|lengths|weights|latencies|timings|times|durations|results|figures|measurements|distances|costs|"
    r"limits|ports|sum of|average of)(?: (?:are|were|of))?\W{1,3}\Z"
)
#: Shapes, each with the python-stdnum module that checks it, if one must.
_ID_SHAPES = [
    (re.compile(rf"(?<![\d.-]){shape}(?![.-]?\d)"), checker)
    for shape, checker in (
        (r"\d{3}([ -])\d\d\1\d{4}", ""),
        (r"\d{3}\.\d{3}\.\d{3}-\d\d", "br.cpf"),
        (r"^\d{3}([ -])\d{3}\1\d{3}$", "ca.sin"),
        (r"^\d{4} \d{4} \d{4}$", "in_.aadhaar"),
        (r"^[12] \d\d \d\d \d\d \d{3} \d{3} \d\d$", "fr.nir"),
    )
]
_AFTER_LETTER = re.compile(r"[0-9](?:(?<=[A-Za-z][0-9])|(?<=[A-Z]{2} [0-9]))[0-9](?=[ -]?[A-Za-z0-9]{2}[\w -]{3})")
_IBAN = re.compile(r"(?<![^\W_])[A-Za-z]{2}\d\d(?:[ -]?[A-Za-z0-9]){11,30}")
_LETTERED_IDS = [
    (2, re.compile(r"\b[A-CEGHJ-TW-Z]{2}\d{6}[A-D]\b"), ""),
    (3, re.compile(r"\b[A-CEGHJ-TW-Z]{2} \d\d ?\d\d ?\d\d [A-D]\b"), ""),
    (6, re.compile(r"\b[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]\b"), "it.codicefiscale"),
    (1, re.compile(r"\b[XYZ]\d{7}[A-Z]\b"), "es.nie"),
]
_DNI = re.compile(r"\b\d{8}-?[A-Z]\b")


def _is_valid(checker: str, number: str) -> bool:
    return not checker or bool(import_module(f"stdnum.{checker}").is_valid(number))


def _is_card(digits: str) -> bool:
    return bool(_ISSUED.fullmatch(digits) and luhn.is_valid(digits))


def _international_end(run: str) -> int:
    """How much of what follows a "+" is a phone number, if any: another number may come after it."""
    import phonenumbers

    ends = [group.end() for group in re.finditer(r"\d+", run[:30])][::-1]
    for test in (phonenumbers.is_valid_number, phonenumbers.is_possible_number):
        for end in ends:
            try:
                if len(digits := bare(run[:end])) > 7 and test(phonenumbers.parse(f"+{digits}")):
                    return end
            except phonenumbers.NumberParseException:
                continue
    return 0


class Numbers:
    def __init__(self, stand_ins: StandIns) -> None:
        self._stand_ins = stand_ins
        #: Once a number is known for what it is, it is replaced even where it is written bare. Phones by their tails.
        self._known: dict[str, str] = {}
        self.references: set[str] = set()

    def field(self, kind: str, value: str) -> str:
        digits = re.sub(r"\D", "", value)
        if kind == "phone" and 7 <= len(digits) <= 20 and len(value) - len(digits) < 12 and not _DATE.match(value):
            self._known[digits[-9:]] = kind
            return self._stand_ins.phone(value)
        if kind == "card" and 12 <= len(digits) <= 19 and bare(value) == digits:
            self._known[digits] = kind
            return self._stand_ins.card(value)
        if kind == "national_id" and len(digits) > 3 and len(value) < 30:
            self._known[digits] = kind
            return self._stand_ins.national_id(value)
        return value

    def phones(self, value: str) -> str:
        """A phone field may list several, or add an extension, and only the tail of a number is changed."""
        if _DATE.match(value):
            return value
        made = "".join(self.field("phone", part) for part in _BETWEEN_PHONES.split(value))
        return made if made != value else self.field("phone", value)

    def find(self, text: str, folded: str) -> Iterator[Hit]:
        yield from self._lettered(text)
        runs = list(_RUN.finditer(text))
        for run in runs:
            if _is_a_bare_id(text, run):
                continue
            for start, end, kind in self._recognised(text, folded, run):
                yield Hit(start, end, kind, self.field(kind, text[start:end]))
        for run in runs if self._known else ():
            yield from self._recurring(run)

    def _recurring(self, run: re.Match[str]) -> Iterator[Hit]:
        inner = () if run[0].isdigit() else _DIGITS.finditer(run.string, *run.span())
        for part in (run, *inner):
            digits = bare(part[0])
            kind = self._known.get(digits) or ("phone" if self._known.get(digits[-9:]) == "phone" else "")
            if kind and len(digits) < 20:
                yield Hit(part.start(), part.end(), kind, self.field(kind, part[0]))

    def _recognised(self, text: str, folded: str, run: re.Match[str]) -> Iterator[tuple[int, int, str]]:
        start, number = run.start(), run[0]
        if _DATE.fullmatch(number) and len(number) < 13:
            return
        before = folded[max(start - 48, 0) : start]
        if _COORDINATES.fullmatch(number) and not _says_phone(before):
            return
        if len(number) >= 13:
            yield from ((*_moved(card, start), "card") for card in _CARD.finditer(number) if _is_card(bare(card[0])))
        if before.endswith(("+", "+(")) and not _DATE.match(number) and (length := _international_end(number)):
            yield start, start + length, "phone"
        if (dni := _DNI.match(text, start)) and _is_valid("es.dni", dni[0]):
            yield *dni.span(), "national_id"
        if number not in self.references and not _DATE.fullmatch(number):
            yield from self._by_shape_or_cue(number, before, folded[run.end() : run.end() + 14], start)

    def _by_shape_or_cue(self, number: str, before: str, after: str, start: int) -> Iterator[tuple[int, int, str]]:
        """The string before this one is a cue for bare digits only if it asks a question."""
        if number.isdigit() and before.endswith(BETWEEN) and not before.endswith(f"?{BETWEEN}"):
            return
        if any(map(before.__contains__, _ID_CLUES)) and _SAYS_ID.search(before.rstrip(ascii_lowercase)):
            yield start, start + len(number), "national_id"
        elif _says_phone(before) and len(bare(number)) <= 15 and not _DATE.match(number):
            # Another number may follow it, and would be taken for its tail.
            shaped = _NATIONAL_PHONE.match(number) if len(bare(number)) > 11 else None
            yield start, start + (shaped.end() if shaped else len(number)), "phone"
        elif not number.isdigit() and not _is_a_reference(before.rpartition(BETWEEN)[2]):
            if _are_quantities(number, before, after):
                return
            for shape, checker in _ID_SHAPES:
                ids = (found for found in shape.finditer(number) if _is_valid(checker, found[0]))
                yield from ((*_moved(found, start), "national_id") for found in ids)
            yield from ((*_moved(found, start), "phone") for found in _NATIONAL_PHONE.finditer(number))

    def _lettered(self, text: str) -> Iterator[Hit]:
        for digits in _AFTER_LETTER.finditer(text):
            at = digits.start()
            if (found := _IBAN.match(text, max(at - 2, 0))) and (number := _iban_in(found[0])):
                yield Hit(found.start(), found.start() + len(number), "iban", self._stand_ins.iban(number))
            for letters, shape, checker in _LETTERED_IDS:
                if (found := shape.match(text, max(at - letters, 0))) and _is_valid(checker, found[0]):
                    yield Hit(*found.span(), "national_id", self._stand_ins.national_id(found[0]))


def _says_phone(before: str) -> bool:
    return any(map(before.__contains__, _PHONE_CLUES)) and _SAYS_PHONE.search(before) is not None


def _is_a_bare_id(text: str, run: re.Match[str]) -> bool:
    """Whether it is a short run of digits that ends an id, or is a whole value and answers no question."""
    start, end = run.span()
    if end - start >= 13 or not run[0].isdigit() or start < 2:
        return False
    if text[start - 1] == "_":
        return True
    return text[start - 1] == text[end : end + 1] == BETWEEN and text[start - 2] != "?"


def _is_a_reference(before: str) -> bool:
    """Whether the words before a number say that it belongs to an order or a product, whatever its layout."""
    return bool(_IN_A_CODE.search(before) or (_SAYS_REFERENCE.search(before) and not _ABOUT_A_PHONE.search(before)))


def _are_quantities(number: str, before: str, after: str) -> bool:
    """Whether it is several plain numbers, as in "250 300 1000 ms", which only happen to be laid out as one."""
    if len(number) > _LONGEST_SERIES or not _SPACED.fullmatch(number):
        return False
    if _UNIT.match(after) or _SAYS_QUANTITIES.search(before):
        return True
    common_factor = gcd(*map(int, number.split()))
    is_round = any(common_factor % step == 0 for step in _ROUND_STEPS)
    return is_round and not _SAYS_CONTACT.search(before)


def _moved(found: re.Match[str], by: int) -> tuple[int, int]:
    return found.start() + by, found.end() + by


def _iban_in(text: str) -> str:
    """The IBAN that this text begins with, since words may follow it."""
    ends = [word.end() for word in re.finditer(r"[^ -]+", text) if word.end() >= 15]
    return next((text[:end] for end in reversed(ends) if iban.is_valid(text[:end], check_country=False)), "")
