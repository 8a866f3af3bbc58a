"""A place in some text, and what goes there instead."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from triage.core.unspaced import UNSPACED_OR_KOREAN

KINDS = {
    "name": "Name",
    "email": "E-mail address",
    "phone": "Phone number",
    "address": "Address",
    "birth_date": "Birth date",
    "card": "Card number",
    "iban": "IBAN",
    "national_id": "National id",
    "secret": "Key or password",
    "pattern": "Project pattern",
    "selected": "Selected text",
}
#: A session's strings are searched as one text, with this between them. No stored text holds it.
BETWEEN = "\x00"

_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_UNSPACED = re.compile(f"[{UNSPACED_OR_KOREAN}]")
_FREE = re.compile(b"\x00+")
_WORDS = re.compile(r"\w(?:.*\w)?", re.DOTALL)
_FEW = 60


class Hit(NamedTuple):
    start: int
    end: int
    kind: str
    stand_in: str


class Replaced(NamedTuple):
    """What may be told of a replacement. The original is no part of it."""

    kind: str
    stand_in: str
    times: int


def fold(text: str) -> str:
    """Lower case, with every character still in its place."""
    return text.replace("İ", "i").lower()


def is_unspaced(char: str) -> bool:
    """Whether it is of a script in which words run together, such as Chinese or Thai."""
    return _UNSPACED.match(char) is not None


def joins(text: str, at: int) -> bool:
    """Whether this place is inside a word or a number. The letter of an escape such as `\\n` is no part of one."""
    if not 0 < at < len(text):
        return False
    before, after = text[at - 1], text[at]
    if before.isdigit() and after.isdigit():
        return True
    if not (before.isalpha() and after.isalpha()) or is_unspaced(before) or is_unspaced(after):
        return False
    return not (before in "nrt" and text[max(at - 2, 0) : at - 1] == "\\")


def occurrences(needles: Collection[str], folded: str) -> Iterator[tuple[int, int]]:
    """Where any of these is in the text, as whole words. The longest come first, whatever order a set gives."""
    places = _scan(needles, folded) if len(needles) <= _FEW else _look_up(needles, folded)
    whole = [(start, end) for start, end in places if not joins(folded, start) and not joins(folded, end)]
    return iter(sorted(whole, key=lambda place: (place[0] - place[1], place[0])))


def _scan(needles: Iterable[str], folded: str) -> Iterator[tuple[int, int]]:
    for needle in needles:
        start = folded.find(needle)
        while start >= 0:
            yield start, start + len(needle)
            start = folded.find(needle, start + len(needle))


def _look_up(needles: Iterable[str], folded: str) -> Iterator[tuple[int, int]]:
    """One pass however many there are, for a result that lists thousands of people."""
    by_first: dict[str, set[int]] = defaultdict(set)
    wanted = set(needles)
    for needle in wanted:
        if (first := _TOKEN.match(needle)) and not is_unspaced(needle[0]):
            by_first[first[0]].add(len(needle))
        else:
            yield from _scan([needle], folded)
    for token in _TOKEN.finditer(folded):
        start = token.start() + (folded[max(token.start() - 1, 0)] == "\\")
        for length in by_first.get(folded[start : token.end()], ()):
            if folded[start : start + length] in wanted:
                yield start, start + length


def substitute(
    text: str, hits: Iterable[Hit], tally: Counter[tuple[str, str]], copies: Callable[[int], int] = lambda at: 1
) -> str:
    """Of two hits that overlap, the one given first wins, and the other replaces what is left of it.

    One whose stand-in is the text itself shields it.
    `copies` tells how many places the text at a position stands for.
    """
    taken, chosen = bytearray(len(text)), []
    for hit in hits:
        overlaps = taken.find(1, hit.start, hit.end) >= 0
        for part in _left_over(hit, text, taken) if overlaps else [hit]:
            taken[part.start : part.end] = b"\x01" * (part.end - part.start)
            chosen.append(part)
    parts, done = [], 0
    for start, end, kind, stand_in in sorted(chosen):
        if stand_in != text[start:end]:
            tally[kind, stand_in.title() if kind == "name" else stand_in] += copies(start)
            parts += [text[done:start], stand_in]
            done = end
    return "".join(parts) + text[done:]


def _left_over(hit: Hit, text: str, taken: bytearray) -> list[Hit]:
    """The stretches of a hit that no other has taken, each with its share of the stand-in."""
    if hit.stand_in == text[hit.start : hit.end]:
        return []
    parts = []
    for free in _FREE.finditer(taken, hit.start, hit.end):
        if hit.kind == "email" and text[free.start()] == "@":  # the host after a URL's password
            continue
        if not (words := _WORDS.search(text, *free.span())):
            continue
        start, end = words.span()
        stand_in = hit.stand_in
        if len(stand_in) == hit.end - hit.start:
            stand_in = stand_in[start - hit.start : end - hit.start]
        if stand_in != words[0]:
            parts.append(Hit(start, end, hit.kind, stand_in))
    return parts
