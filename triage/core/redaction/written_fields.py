"""Fields that are written out in text: JSON that was cut short, a repr, a query string, XML or a Markdown table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from triage.core.redaction.fields import kind_in, kind_of

_VALUE = re.compile(
    r"""[:=] ?(?:\\*(["'])(?P<quoted>(?:[^"'\\\n\x00]|\b'\b){2,200})\\*\1"""
    r"|(?P<bare>(?=[\w./+-]{0,99}\d)[\w./+-]{6,100}))"
)
#: Read backwards from the ":" or "=".
_KEY = re.compile(r"""["'\\ ]{0,4}([\w-]{3,40})""")
_IN_A_QUERY = re.compile(r"(?<![^?&])([\w-]{3,40})=([^\s&#\"'<>)\x00]{2,200})")
_LONGEST_KEY = 44
_LONGEST_VALUE = 200

_TAG = re.compile(r"<(?P<closes>/?)(?:[\w.-]{1,40}:)?(?P<name>[^\W\d][\w.-]{0,60})(?:\s[^<>\x00]{0,500})?>")
_ATTRIBUTE = re.compile(r"""(?<![\w.-])([\w.-]+)=(["'])(.*?)\2""")
#: Elements that say in an attribute which field they are, as `<field name="dob">` does.
_GENERIC = ("field", "param", "parameter", "property", "entry", "attribute", "arg", "column")
_CDATA = ("<![CDATA[", "]]>")
_TABLE_RULE = re.compile(r"\n[ |:]{0,8}-[ |:-]+\r?\n")
_ROW = re.compile(r"([^\n\x00|]*\|[^\n\x00]*)\n?")
#: A table with such a column tells about fields, and holds none of their values.
_DESCRIBES_FIELDS = ("type", "data type", "description", "meaning", "required", "format")
_PADDING = " \t\r\n*`"


class WrittenField(NamedTuple):
    kind: str
    start: int
    end: int
    #: Whether quotes, tags or a cell's edges show where the value ends.
    is_delimited: bool = True


def written_fields(text: str) -> Iterator[WrittenField]:
    """Those whose names say that they hold something personal."""
    yield from _pairs(text)
    if "=" in text and ("?" in text or "&" in text):
        yield from _query(text)
    if "</" in text or "/>" in text:
        yield from _elements(text)
    if "|" in text:
        for rule in _TABLE_RULE.finditer(text):
            yield from _table(text, rule)


def _pairs(text: str) -> Iterator[WrittenField]:
    for found in _VALUE.finditer(text):
        before = text[max(found.start() - _LONGEST_KEY, 0) : found.start()]
        backwards = _KEY.match(before[::-1])
        if backwards and (kind := kind_of(backwards[1][::-1])):
            group = "quoted" if found["quoted"] else "bare"
            yield WrittenField(kind, *found.span(group), is_delimited=group == "quoted")


def _query(text: str) -> Iterator[WrittenField]:
    """In a URL a value needs no quotes to show where it ends."""
    for found in _IN_A_QUERY.finditer(text):
        kind = kind_of(found[1])
        if kind in ("name", "phone"):
            yield WrittenField(kind, *found.span(2))


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    value = text[start:end]
    start += len(value) - len(value.lstrip(_PADDING))
    return start, start + len(value.strip(_PADDING))


def _record(text: str, parent: str, values: list[tuple[str, int, int]]) -> Iterator[WrittenField]:
    """The personal ones among keys and their values' places, which belong together as an object's fields do."""
    keys = dict.fromkeys(key for key, _, _ in values)
    for key, start, end in values:
        kind = kind_in(key, parent, keys)
        if kind and 1 < end - start <= _LONGEST_VALUE and "\x00" not in text[start:end]:
            yield WrittenField(kind, start, end)


@dataclass
class _Element:
    name: str
    key: str
    content_from: int
    has_children: bool = False
    values: list[tuple[str, int, int]] = field(default_factory=list)


def _elements(text: str) -> Iterator[WrittenField]:
    """By tags and not by a parser, since XML in a message is often a fragment, or cut short."""
    open_elements = [_Element("", "", 0)]
    for tag in _TAG.finditer(text):
        if tag[0].endswith("/>"):
            yield from _record(text, tag["name"], _opened(tag).values)
        elif not tag["closes"]:
            open_elements[-1].has_children = True
            open_elements.append(_opened(tag))
        elif tag["name"] == open_elements[-1].name:
            element = open_elements.pop()
            yield from _record(text, element.name, element.values)
            if not element.has_children:
                open_elements[-1].values.append((element.key, *_content(text, element.content_from, tag.start())))
    for element in open_elements:
        yield from _record(text, element.name, element.values)


def _opened(tag: re.Match[str]) -> _Element:
    """An element's attributes are its first fields."""
    element = _Element(tag["name"], tag["name"], tag.end())
    for attribute in _ATTRIBUTE.finditer(tag.string, tag.end("name"), tag.end()):
        if tag["name"].lower() in _GENERIC and attribute[1] in ("name", "key"):
            element.key = attribute[3]
        else:
            element.values.append((attribute[1], *attribute.span(3)))
    return element


def _content(text: str, start: int, end: int) -> tuple[int, int]:
    start, end = _trimmed(text, start, end)
    opening, closing = _CDATA
    if text.startswith(opening, start) and text.endswith(closing, start, end):
        return _trimmed(text, start + len(opening), end - len(closing))
    return start, end


def _cells(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """An empty cell keeps its column. The bars at a row's two ends are optional."""
    start, end = _trimmed(text, start, end)
    if text.startswith("|", start):
        start += 1
    cells = []
    for cell in text[start:end].removesuffix("|").split("|"):
        cells.append(_trimmed(text, start, start + len(cell)))
        start += len(cell) + 1
    return cells


def _table(text: str, rule: re.Match[str]) -> Iterator[WrittenField]:
    """The header names each column's field. A table of two columns may also have a field in each row."""
    header_from = text.rfind("\n", 0, rule.start()) + 1
    header_from = max(header_from, text.rfind("\x00", header_from, rule.start()) + 1)
    header = _cells(text, header_from, rule.start())
    names = [text[start:end] for start, end in header]
    rows = []
    at = rule.end()
    while (row := _ROW.match(text, at)) and not _TABLE_RULE.match(text, at - 1):
        rows.append(_cells(text, *row.span(1)))
        at = row.end()
    for cells in rows:
        yield from _record(text, "", [(name, *cell) for name, cell in zip(names, cells, strict=False)])
    if len(header) == 2 and names[1].lower() not in _DESCRIBES_FIELDS:
        pairs = [(text[slice(*cells[0])], *cells[1]) for cells in rows if len(cells) == 2]
        yield from _record(text, names[0], pairs)
