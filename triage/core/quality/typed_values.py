"""Slips in what a person types for a call: a sentence for a tool, or a value that is not of its argument's type."""

import re
from collections.abc import Iterator, Mapping

from triage.core.cases.catalogue import Catalogue
from triage.core.cases.sentences import show
from triage.core.failures import reads_as_failure
from triage.core.schema import nearest
from triage.core.text import shorten
from triage.core.values import Json, as_number, is_number

_SEVERAL_WORDS = re.compile(r"\w\S*\s")
_SEVERAL_CODES = re.compile(r"[\w-]*\d[\w-]*(\s*[,;]\s*[\w-]*\d[\w-]*)+")
_FIRST_FIELD = re.compile(r"""\s*\{?\s*["'“]?[^\W\d][\w-]*(?: [^\W\d][\w-]*){0,2}["'”]? *[:=](?!//) *\S""")
_SENTENCE = re.compile(r"\A[^\n:=]*[:=](?: +[^\s:=]+){3,}[.!?]\s*\Z")
_WANTED = {
    "string": "text, not {}. Choose Text as its kind",
    "number": "a number such as 50 or 12.5, not {}",
    "integer": "a whole number such as 50, not {}",
    "boolean": "Yes or No, not {}",
    "array": "a list, not {}. Choose List, and give each item a row",
    "object": "a group of fields, not {}. Choose Fields, and give each a row",
}


def tool_name_slip(name: str, catalogue: Catalogue) -> str | None:
    """A single word may be a tool that the catalogue has not met yet, so that gets only a warning."""
    name = name.strip()
    if name in catalogue or not _SEVERAL_WORDS.match(name):
        return None
    meant = nearest(name, catalogue, 0.6)
    advice = f"Did you mean {meant}?" if meant else "Give one name, as it is spelt under Settings, Tools."
    return f"{show(shorten(name, 40))} is not the name of a tool. {advice}"


def value_slips(types: Mapping[str, str], path: str, value: Json, *, loosely: bool = False) -> Iterator[str]:
    """`types` are a tool's `argument_types`. `loosely` is for "contains", which one item of a list can meet."""
    wanted = types.get(path) or types.get(_first_items(path), "any")
    if value == "" and "." in path and wanted != "any":
        # The form offers a row for each field. One that is left blank would give a ban nothing to catch.
        yield f"{_in_words(path)} is blank. Fill it in, or remove its row."
    elif loosely and wanted == "array" and not isinstance(value, list):
        yield from _item_slips(types, path, [value], loosely=True)
    elif not _is_of_type(value, wanted, loosely=loosely):
        yield f"{_in_words(path)} takes {_WANTED[wanted].format(_as_typed(value))}."
    elif isinstance(value, list):
        yield from _item_slips(types, path, value, loosely=loosely)
    elif isinstance(value, dict):
        for name, field in value.items():
            yield from value_slips(types, f"{path}.{name}", field, loosely=loosely)


def _item_slips(types: Mapping[str, str], path: str, items: list[Json], *, loosely: bool) -> Iterator[str]:
    for item in items:
        if isinstance(item, str) and _SEVERAL_CODES.fullmatch(item.strip()):
            yield f"{_as_typed(item)} is several items of {_in_words(path)}. Choose List, and give each a row."
        else:
            yield from value_slips(types, f"{path}.0", item, loosely=loosely)


def _is_of_type(value: Json, wanted: str, *, loosely: bool) -> bool:
    if value is None or wanted not in _WANTED:
        return True
    if wanted in ("number", "integer"):
        number = as_number(value) if loosely or is_number(value) else None
        return number is not None and (wanted == "number" or number == number.to_integral_value())
    if wanted == "string":
        return isinstance(value, str) or (loosely and is_number(value))
    return isinstance(value, {"boolean": bool, "array": list, "object": dict}[wanted])


def _first_items(path: str) -> str:
    """`flights.2.date` as `flights.0.date`, under which its type is listed."""
    return ".".join("0" if part.isdecimal() else part for part in path.split("."))


def _in_words(path: str) -> str:
    """`flights.0.date` as "the date of an item of flights"."""
    outer, _, last = path.rpartition(".")
    if not outer:
        return path
    part = "an item" if last.isdecimal() else f"the {last}"
    return f"{part} of {_in_words(outer)}"


def _as_typed(value: Json) -> str:
    return ("the text " if isinstance(value, str) else "") + shorten(show(value), 40)


def reads_as_fields(text: str) -> bool:
    """Whether a tool's answer was typed as `name: value`, which an agent gets as one piece of text.

    editor-results.js asks the same while it is typed. A sentence after a colon, or an error, is real text.
    """
    first = _FIRST_FIELD.match(text)
    return bool(first) and not _SENTENCE.search(text) and not reads_as_failure(text)
