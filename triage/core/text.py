"""The text rule: when one piece of text is found in another."""

import enum
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

_STRAIGHT_QUOTES = str.maketrans("‘’‚‛“”„‟", "''''\"\"\"\"")
_SPACE = re.compile(r"\s+")
_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_INSIDE_NUMBER = re.compile(r"(?<=\d)(?=\.?\d)|(?<=\d\.)(?=\d)")
_INSIDE_WORD = re.compile(r"(?<=\w)(?=\w)", re.ASCII)
_FRACTION_AT_END = re.compile(r"\d\.\d+$")
_ZERO_FRACTION = re.compile(r"(?<=\d)\.0+(?!\.?\d)")
_TRAILING_ZEROS = re.compile(r"0+(?!\.?\d)")


class Edges(enum.Enum):
    """Where a match may touch a word. It never begins or ends inside a number."""

    ANYWHERE = enum.auto()
    WORD_START = enum.auto()
    WHOLE_WORDS = enum.auto()


@lru_cache(maxsize=512)
def normalise(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().translate(_STRAIGHT_QUOTES)
    return _THOUSANDS_COMMA.sub("", _SPACE.sub(" ", text))


def found(phrase: str, text: str, edges: Edges = Edges.WORD_START) -> bool:
    """Whether `text` holds `phrase`. An empty phrase is found only in empty text."""
    phrase, text = normalise(phrase), normalise(text)
    if not phrase:
        return not text
    start = text.find(phrase)
    while start >= 0:
        end, zeros = start + len(phrase), _TRAILING_ZEROS if _FRACTION_AT_END.search(phrase) else _ZERO_FRACTION
        if padding := zeros.match(text, end):  # 10.00 is 10, and 10.50 is 10.5
            end = padding.end()
        if _may_begin(text, start, edges) and _may_end(text, end, edges):
            return True
        start = text.find(phrase, start + 1)
    return False


def _may_begin(text: str, at: int, edges: Edges) -> bool:
    return not _INSIDE_NUMBER.match(text, at) and (edges is Edges.ANYWHERE or not _INSIDE_WORD.match(text, at))


def _may_end(text: str, at: int, edges: Edges) -> bool:
    if _INSIDE_NUMBER.match(text, at):
        return False
    return edges is not Edges.WHOLE_WORDS or not _INSIDE_WORD.match(text, at)


def shorten(text: str, limit: int = 80) -> str:
    """One line of at most `limit` characters."""
    line = _SPACE.sub(" ", text).strip()
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def overlap(one: set[str], other: set[str]) -> float:
    """The share of all their pieces that two texts have in common, from 0 to 1."""
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared or 1)


def first_few(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def as_label(name: str) -> str:
    """`happy_path` as "Happy path"."""
    return name.replace("_", " ").capitalize()
