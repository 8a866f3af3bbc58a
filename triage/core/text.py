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
_UNUSUAL = re.compile(r"[^ -~\s]")
#: Dashes and invisible characters that Unicode files under other headings.
_OTHER_DASHES = "\u02d7\u2043\u207b\u208b\u2212\u2796"
_OTHER_INVISIBLES = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
#: Markdown's marks around some text. The limits on length keep a reply that is full of marks quick to read.
_PAIRED_MARKS = [
    re.compile(pattern)
    for pattern in (
        r"(?<!`)(`{1,3})(?!`)(.{1,1000}?)(?<!`)\1(?!`)",
        r"(?<!\*)(?!(?<=\d)\*+\d)(\*{1,3})(?![\s*])(.{1,1000}?)(?<![\s*])\1(?!\*)",
        r"(?<!\w)(_{1,3})(?![\s_])(.{1,1000}?)(?<![\s_])\1(?!\w)",
        r"(~~)(?![\s~])(.{1,1000}?)(?<![\s~])\1",
    )
]
_DEEPEST_NESTING = 3
_ESCAPED_MARK = re.compile(r"\\([_*`])")
#: Marks with no partner. Stars between digits, and one that stands alone, are arithmetic, a mask or a bullet.
_LOOSE_MARKS = re.compile(r"(?P<kept>(?<=\d)\*+(?=\d)|(?<!\S)\*(?!\S))|\*+|`+")
_SPELLS_A_MARK = re.compile(r"[*`]|~~|(?<!\w)_|_(?!\w)")


class Edges(enum.Enum):
    """Where a match may touch a word. It never begins or ends inside a number."""

    ANYWHERE = enum.auto()
    WORD_START = enum.auto()
    WHOLE_WORDS = enum.auto()


@lru_cache(maxsize=512)
def fold(text: str) -> str:
    """Text with its case, quotes, spaces and thousands commas evened out, and every mark and dash as written.

    Stored search text was made with this, and it decides which variants a case has, so it must not change.
    """
    text = unicodedata.normalize("NFKC", text).casefold().translate(_STRAIGHT_QUOTES)
    return _evenly_spaced(text)


@lru_cache(maxsize=512)
def normalise(text: str) -> str:
    """Text as a reader sees it: folded, with one kind of dash, and no invisible character or Markdown mark."""
    text = _without_paired_marks(_visible(text))
    return _evenly_spaced(_LOOSE_MARKS.sub(r"\g<kept>", text))


def is_blank(text: str) -> bool:
    """Whether there is nothing in it to see."""
    return not _visible(text).strip()


def _evenly_spaced(text: str) -> str:
    return _THOUSANDS_COMMA.sub("", _SPACE.sub(" ", text))


@lru_cache(maxsize=512)
def _visible(text: str) -> str:
    return fold(_UNUSUAL.sub(lambda char: _as_seen(char[0]), text))


@lru_cache(maxsize=8192)
def _as_seen(char: str) -> str:
    category = unicodedata.category(char)
    if category == "Pd" or char in _OTHER_DASHES:
        return "-"
    if category in ("Cf", "Cc") or _OTHER_INVISIBLES.match(char):
        return ""
    return char


@lru_cache(maxsize=512)
def _without_paired_marks(text: str) -> str:
    text = _ESCAPED_MARK.sub(r"\1", text)
    for _ in range(_DEEPEST_NESTING):
        before = text
        for marks in _PAIRED_MARKS:
            text = marks.sub(r"\2", text)
        if text == before:
            break
    return _evenly_spaced(text)


def found(phrase: str, text: str, edges: Edges = Edges.WORD_START) -> bool:
    """Whether `text` holds `phrase`. An empty phrase is found only in empty text.

    A mark that emphasises nothing in the phrase, as in `**` or `****1234`, is what its author is looking for.
    Dropping it would leave a phrase that is found everywhere, or nowhere.
    """
    if is_blank(phrase):
        return found_as_written(phrase, text, edges)
    wanted = _without_paired_marks(_visible(phrase))
    if wanted.strip() and not _SPELLS_A_MARK.search(wanted):
        return _holds(normalise(text), wanted, edges)
    marked = _visible(text)
    if _holds(marked, _visible(phrase), edges):
        return True
    return bool(wanted.strip()) and _holds(_without_paired_marks(marked), wanted, edges)


def found_as_written(phrase: str, text: str, edges: Edges = Edges.WORD_START) -> bool:
    """`found` with both sides only folded."""
    return _holds(fold(text), fold(phrase), edges)


def _holds(text: str, phrase: str, edges: Edges) -> bool:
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
