"""Making stand-ins: realistic, derived with a secret key, and the same for the same value.

Wherever a value is long enough to carry a mark, a stand-in is its own stand-in, so redacting twice changes nothing.
"""

import hashlib
import hmac
import re
import string
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import count

from stdnum import iban, luhn

from triage.core.redaction.vocabulary import ENDINGS, LINKS, STEMS

_MADE_NAME = "".join(f"(?:{'|'.join(parts)})" for parts in (STEMS, LINKS, ENDINGS))
_IS_MADE_NAME = re.compile(_MADE_NAME, re.IGNORECASE)
_IS_MADE_EMAIL = re.compile(rf"{_MADE_NAME}\d{{6}}@example\.net", re.IGNORECASE)
#: The characters of a scrambled value that come from the original, and the fewest that may mark it as a stand-in.
_FREE, _MARK = 4, 5


def is_made_name(word: str) -> bool:
    return _IS_MADE_NAME.fullmatch(word) is not None


def bare(value: str) -> str:
    """Its letters and digits."""
    return value if value.isalnum() else "".join(filter(str.isalnum, value))


def in_shape(original: str, characters: Iterable[str]) -> str:
    """These characters, laid out with the original's spaces and punctuation."""
    supply = iter(characters)
    return "".join(next(supply) if char.isalnum() else char for char in original)


def _with_digits(original: str, digits: str) -> str:
    supply = iter(digits)
    return re.sub(r"\d", lambda _: next(supply), original)


def in_case(original: str, word: str) -> str:
    if original.islower():
        return word.lower()
    return word.upper() if original.isupper() and len(original) > 1 else word


def _alphabet(char: str) -> str:
    return string.digits if char.isdigit() else string.ascii_uppercase if char.isupper() else string.ascii_lowercase


class StandIns:
    def __init__(self, key: bytes) -> None:
        self._key = hashlib.sha256(key).digest()
        # A session repeats its names many times.
        self.name = lru_cache(maxsize=1024)(self._name)

    def fingerprint(self, value: str) -> str:
        """Tells whether a value was seen before, to someone who has both the value and the key."""
        return hmac.digest(self._key, value.encode(errors="replace"), "sha256")[:16].hex()

    def _bytes(self, value: str, length: int) -> bytes:
        return hashlib.shake_256(self._key + value.encode(errors="replace")).digest(length)

    def _number(self, value: str) -> int:
        return int.from_bytes(self._bytes(value, 12))

    def _like(self, model: str, seed: str) -> str:
        pairs = zip(map(_alphabet, model), self._bytes(seed.lower(), len(model)), strict=True)
        return "".join(alphabet[byte % len(alphabet)] for alphabet, byte in pairs)

    def scramble(self, value: str, lead: str = "") -> str:
        """Other digits and letters in the same shape. The tail of a long one is a keyed check on its head."""
        plain = bare(value)
        if len(plain) < _FREE + _MARK:
            tries = (self._like(plain, f"{plain}:{attempt}") for attempt in count())
            return in_shape(value, next(made for made in tries if made != plain or not plain))
        cut = len(lead) + max(_FREE, (len(plain) - len(lead)) // 2)
        if plain.startswith(lead) and plain[cut:] == self._like(plain[cut:], plain[:cut]):
            return value
        head = lead + self._like(plain[len(lead) : cut], plain)
        return in_shape(value, head + self._like(plain[cut:], head))

    def digits(self, value: str) -> str:
        """Only the digits change, as in "Suite 461". A value with none changes whole."""
        if not (digits := re.sub(r"\D", "", value)):
            return self.scramble(value)
        return _with_digits(value, self.scramble(digits))

    def _name(self, word: str) -> str:
        if is_made_name(word):
            return word
        unaccented = bare(unicodedata.normalize("NFKD", word.casefold()))
        rest, stem = divmod(self._number(unaccented), len(STEMS))
        rest, link = divmod(rest, len(LINKS))
        return in_case(word, (STEMS[stem] + LINKS[link] + ENDINGS[rest % len(ENDINGS)]).capitalize())

    def email(self, address: str) -> str:
        if _IS_MADE_EMAIL.fullmatch(address):
            return address
        return f"{self.name(address.lower()).lower()}{self._number(address.casefold()) % 10**6:06}@example.net"

    def phone(self, number: str) -> str:
        """The last nine digits change, so that it agrees with itself with or without a country code.

        In North America, no number has a 0 where the stand-in does.
        """
        start = [digit.start() for digit in re.finditer(r"\d", number)][-9:][0]
        head, tail = number[:start], number[start:]
        return head + _with_digits(tail, self.scramble(re.sub(r"\D", "", tail), lead="550"))

    def card(self, number: str) -> str:
        digits = bare(number)
        body = digits[:2] + self.scramble(digits[2:-1])
        return in_shape(number, body + luhn.calc_check_digit(body))

    def iban(self, number: str) -> str:
        plain = bare(number).upper()
        account = self.scramble(plain[4:])
        made = plain[:2] + iban.calc_check_digits(f"{plain[:2]}00{account}") + account
        return in_shape(number, in_case(number, made))

    def national_id(self, number: str) -> str:
        return self.scramble(number, lead="9" if number[0].isdigit() else "")

    def postcode(self, code: str) -> str:
        """A ZIP+4 agrees with its five digits alone, and a number stays as long as it was."""
        first, dash, rest = code.partition("-")
        made = self.scramble(first)
        if made.startswith("0") and not first.startswith("0"):
            made = ("8" if first.startswith("9") else "9") + made[1:]
        return made + dash + self.scramble(rest)

    def house_number(self, number: str, street: str) -> str:
        return number if is_made_name(street) else str(100 + self._number(f"{number} {street}".lower()) % 9800)

    def day_and_month(self, year: int, first: int, second: int) -> tuple[int, int]:
        """Another day of that year. Either may be the month, so 04/05 needs no guess at which is meant."""
        low, high = sorted((first, second))
        rest, step = divmod(self._number(f"{year}-{low}-{high}"), 11)
        made = {high: 13 + rest % 16 if high > 12 else 1 + rest % 12, low: (low + step) % 12 + 1}
        return made[first], made[second]
