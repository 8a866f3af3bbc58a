"""Text as a reader sees it: escapes undone, and one kind of space and of dash. Finders look at this."""

import html
import re
from bisect import bisect_left
from urllib.parse import unquote

from triage.core.redaction.hits import Hit

_SPACES = "\u00a0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000"
_HYPHENS = "\u2010\u2011\u2212\ufe63"
#: These also part two words, so they are hyphens only inside a number.
_DASHES = "\u2012\u2013\u2014\u2015"
_INVISIBLE = "\u00ad\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"
_FULL_WIDTH = {chr(ord(char) + 0xFEE0): char for char in "0123456789@+-."}
_SIMPLER = (
    dict.fromkeys(_SPACES, " ") | dict.fromkeys(_HYPHENS + _DASHES, "-") | dict.fromkeys(_INVISIBLE, "") | _FULL_WIDTH
)
#: A URL escapes no letter or digit, and `LIKE '%212...'` is no escape at all. One inside another is escaped twice.
_URL_ESCAPE = (
    r"%(?i:(?:25)?(?:2b|40)|(?<=[^\s'\"\x00]%)2[0-9a-f]|3[a-f]|5[b-f]|7[b-e]|[cd][0-9a-f]%[89ab][0-9a-f]"
    r"|e[0-9a-f](?:%[89ab][0-9a-f]){2})"
)
_HTML_ESCAPE = r"&(?:amp;)?#?\w{2,8};"
_BACKSLASH_ESCAPE = r"\\(?:[_*.+()@#-]|u[0-9a-fA-F]{4})"
_ESCAPE = re.compile(f"{_URL_ESCAPE}|{_HTML_ESCAPE}|{_BACKSLASH_ESCAPE}")
_ESCAPE_OR_ODD = re.compile(f"{_ESCAPE.pattern}|[{''.join(_SIMPLER)}]")


def _may_differ(text: str) -> bool:
    """Most text needs no change, and this tells so at a fraction of the cost of a search."""
    if "%" in text or "&" in text or "\\" in text:
        return True
    return not text.isascii() and any(map(text.__contains__, _SIMPLER))


def _meaning(found: re.Match[str]) -> str:
    """The one character that is meant, or none. Anything else stays as it is written."""
    written = found[0]
    if written[0] == "%":
        char = unquote(unquote(written))
    elif written[0] == "&":
        char = html.unescape(html.unescape(written))
    elif written.startswith("\\u"):
        char = chr(int(written[2:], 16))
    else:
        char = written[-1]
    if len(char) != 1 or (char in _DASHES and not _is_inside_a_number(found)):
        return written
    if char in _SIMPLER:
        return _SIMPLER[char]
    return char if char.isprintable() else written


def _is_inside_a_number(dash: re.Match[str]) -> bool:
    """An em dash between two numbers is punctuation, unless another is near."""
    text, (start, end) = dash.string, dash.span()
    before, after = text[max(start - 5, 0) : start], text[end : end + 5]
    if not (before[-1:].isdigit() and after[:1].isdigit()):
        return False
    return dash[0] != "\u2014" or "\u2014" in before + after


class Plain:
    """A text in its plain form, with the way back. What is stored keeps its own spelling outside the stand-ins."""

    def __init__(self, written: str) -> None:
        self.written = written
        #: For each change: where it is in the plain text, what stands there, and where it is in the written text.
        self._starts: list[int] = []
        self._changes: list[tuple[str, int, int]] = []
        self._lost = 0
        self.text = _ESCAPE_OR_ODD.sub(self._simplify, written) if _may_differ(written) else written

    @property
    def differs(self) -> bool:
        return bool(self._changes)

    def _simplify(self, found: re.Match[str]) -> str:
        char = _meaning(found)
        if char != found[0]:
            self._starts.append(found.start() - self._lost)
            self._changes.append((char, *found.span()))
            self._lost += len(found[0]) - len(char)
        return char

    def _written_place(self, at: int, changes_before: int) -> int:
        if not changes_before:
            return at
        char, _, end = self._changes[changes_before - 1]
        return end + at - self._starts[changes_before - 1] - len(char)

    def restore(self, hit: Hit) -> Hit:
        """A hit in the plain text as one in the written text, whose stand-in is escaped as the original was."""
        first, last = bisect_left(self._starts, hit.start), bisect_left(self._starts, hit.end)
        start, end = self._written_place(hit.start, first), self._written_place(hit.end, last)
        if hit.stand_in == self.text[hit.start : hit.end]:
            return Hit(start, end, hit.kind, self.written[start:end])
        spellings = {}
        for char, change_start, change_end in self._changes[first:last]:
            if char and not char.isalnum():
                spellings[ord(char)] = self.written[change_start:change_end]
        return Hit(start, end, hit.kind, hit.stand_in.translate(spellings))
