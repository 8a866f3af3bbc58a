"""A part of a case as the text of one cell. Each reader takes what people type, and JSON for the rest."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import TypeAlias, get_args

from triage.core.cases.case import ProvenanceKind
from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.core.values import MISSING, Json, JsonObject, as_number
from triage.formats.files.decoding import NOT_JSON, loads, python_literal

Reader: TypeAlias = Callable[[str], Json]

_BULLET = re.compile(r"^(?:[-*•]|\d{1,2}[.)])\s+")
_COMMA = r"(?<!\d),|,(?!\d{3}(?!\d))"
_TOOL = re.compile(r"[\w.:/-]+")
_NOTHING = ("-", "–", "—", "n/a")
#: What people type in a cell that they mean to leave empty, once its punctuation is gone.
_PLACEHOLDER = re.compile(
    r"|n ?a|nan|nil|null|nope|false|empty|blank|tb[acd]|to ?do|any|anything|unknown|does not apply"
    r"|not (?:applicable|needed|required|specified|set)"
    r"|(?:no|none|nothing)(?: (?:tools?|calls?|tool calls?|phrases?|words?|restrictions?))?"
    r"(?: (?:needed|required|expected|specified|yet))?"
)
_PUNCTUATION = re.compile(r"[\s\-‐-―−_./\\()\[\]<>?#•]+")
#: Text in quotes or backticks. An apostrophe inside a word neither opens nor closes them.
_QUOTED = r"""(?<!\w)(?:["“][^"“”\n]+["”]|['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w))+['’]|`[^`\n]+`)(?!\w)"""
_STRAIGHT = str.maketrans("“”‘’\xa0", "\"\"'' ")
_YES, _NO = ("true", "yes", "y", "1", "1.0", "x"), ("false", "no", "n", "0", "0.0")
_SOURCES = {"prod": "production", "edge": "edge_case", "known_failure": "known_failure_mode", "synth": "synthetic"}


@lru_cache(maxsize=1024)
def key_of(name: str) -> str:
    """ "Must call", "must-call" and "mustCall" as `must_call`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).casefold()))


def structure(cell: str) -> Json:
    """JSON, or what stands for it after Python has printed it or a word processor has curled its quotes."""
    straight, faults = cell.translate(_STRAIGHT), []
    for spelling in (cell, straight):
        try:
            return loads(spelling, strict=True)
        except InvalidInput as error:
            if not str(error).startswith(NOT_JSON):
                raise
            faults.append(error)
    if (value := python_literal(straight, strict=True)) is MISSING:
        raise faults[0]
    return value


def _object(cell: str) -> JsonObject:
    if not isinstance(value := structure(cell), dict):
        raise InvalidInput("should be one object")
    return value


def _json_or_none(cell: str) -> Json:
    with suppress(InvalidInput):
        return loads(cell, strict=True)
    return None


def survives(cell: str) -> bool:
    """Whether a table gives this text back as it was written."""
    return bool(cell) and cell == cell.strip() and "\r" not in cell


def _unquoted(cell: str, read: Reader) -> str:
    """Quotes are part of the text, unless they are there because the text could not stand without them."""
    inner = _json_or_none(cell) if cell.startswith('"') else None
    if not isinstance(inner, str) or not inner:
        return cell
    with suppress(InvalidInput):
        if survives(inner) and read(inner) == inner:
            return cell
    return inner


def text(cell: str) -> str:
    return _unquoted(cell, text)


def is_placeholder(cell: str) -> bool:
    """Whether it says "None", "N/A", "-" or the like. In quotes, such a word is meant."""
    return _PLACEHOLDER.fullmatch(_PUNCTUATION.sub(" ", cell.casefold()).strip()) is not None


def phrase(cell: str) -> str | None:
    return None if is_placeholder(cell) else _unquoted(cell, phrase)


def prose(cell: str) -> Json:
    lines = _json_or_none(cell) if cell.startswith("[") else None
    return lines if isinstance(lines, list) and all(isinstance(x, str) for x in lines) else _unquoted(cell, prose)


def conversation(cell: str) -> Json:
    if re.match(r"""\[\s*\{.*["']role["']""", cell, re.DOTALL):
        return structure(cell)
    return _unquoted(cell, conversation)


def word(cell: str) -> str:
    return key_of(unicodedata.normalize("NFKC", cell).casefold()) or cell


def _items(cell: str, *separators: str) -> list[Json]:
    """A JSON list, or text split at each separator in turn."""
    if re.match(r"""\{|\[\s*(?:[\[\]{"'“‘]|$)""", cell):
        found = structure(cell)
        return found if isinstance(found, list) else [found]
    if cell.casefold() in _NOTHING:
        return []
    items = [cell[1:-1] if re.fullmatch(r"\[[^\[\]]*\]", cell) else cell]
    for separator in separators:
        items = [_BULLET.sub("", part.strip()) for item in items for part in _split(item, separator)]
    return [quoted[1][1:-1] if (quoted := re.fullmatch(rf"({_QUOTED})\.?", item)) else item for item in items if item]


def _split(cell: str, separator: str) -> list[str]:
    """At each separator that is outside quotes."""
    cuts = [match for match in re.finditer(f"{_QUOTED}|(?P<cut>{separator})", cell) if match["cut"]]
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(cell)]
    return [cell[start:end] for start, end in zip(starts, ends, strict=True)]


def sentences(cell: str) -> list[Json]:
    return _items(cell, r"\n", r"\|")


def criteria(cell: str) -> list[Json]:
    return [] if is_placeholder(cell) else sentences(cell)


def phrases(cell: str) -> list[Json]:
    if is_placeholder(cell):
        return []
    if not cell.startswith("[") and re.search(rf"{_QUOTED},? (?:or|and) {_QUOTED}", cell):
        raise InvalidInput('"or" and "and" do not join phrases; give them one a line, or as JSON')
    return _items(cell, r"\n", "[;|]", _COMMA)


def calls(cell: str) -> list[Json]:
    left_out = placeholders_among_calls(cell)
    return [item for item in _listed_calls(cell) if item not in left_out]


def placeholders_among_calls(cell: str) -> list[str]:
    """The items of a typed list that `calls` leaves out."""
    if isinstance(_json_or_none(cell), list):
        return []
    return [item for item in _listed_calls(cell) if isinstance(item, str) and is_placeholder(item)]


def _listed_calls(cell: str) -> list[Json]:
    if is_placeholder(cell):
        return []
    if isinstance(_json_or_none(cell), list):
        return _items(cell)
    without_full_stops = re.sub(r"(?m)(?<=\w)\.[ \t]*$", "", cell)
    items = _items(without_full_stops, r"\n", r"[,;|→&，、；]|-?>|(?<!\S)(?:then|and|\+)(?!\S)")
    for item in items:
        if not isinstance(item, str) or is_placeholder(item):
            continue
        if not _TOOL.fullmatch(item) or item.casefold() in ("yes", "true", "all"):
            raise InvalidInput(f'"{shorten(item, 60)}" is not a tool\'s name; give names, one a line, or JSON')
    return items


def flag(cell: str) -> bool:
    if cell.casefold() not in _YES + _NO:
        raise InvalidInput(f'should be yes or no, not "{shorten(cell, 60)}"')
    return cell.casefold() in _YES


def flag_or_calls(cell: str) -> Json:
    return flag(cell) if cell.casefold() in _YES + _NO else calls(cell)


def whole_number(cell: str) -> int | None:
    if is_placeholder(cell):
        return None
    if not (match := re.fullmatch(r"(\d{1,30}|\d{1,3}(?:[,\s'’]\d{3}){1,9})(?:[.,]00?)?", cell)):
        raise InvalidInput(f'should be a whole number such as 20000, not "{shorten(cell, 60)}"')
    return int(re.sub(r"\D", "", match[1]))


def amount(cell: str) -> Json:
    """0,05 is a decimal. 1,500 could be two numbers, so it is refused."""
    if is_placeholder(cell):
        return None
    figure = unicodedata.normalize("NFKC", cell).removeprefix("$").removesuffix("$").strip()
    if not re.fullmatch(r"[1-9]\d{0,2},\d{3}", figure):
        figure = re.sub(r"^\.", "0.", figure.replace(",", "."))
    if as_number(figure) is None:
        raise InvalidInput(f'should be a number such as 1500 or 1.5, not "{shorten(cell, 60)}"')
    return loads(figure)


def state(cell: str) -> Json:
    """An object, `name=value` pairs, or a description."""
    if cell.startswith("{"):
        return _object(cell)
    pairs = [re.fullmatch(r"([\w.-]+) ?= ?([^=]+)", part.strip()) for part in re.split(r"[\n;]|, ", cell)]
    return {pair[1]: pair[2] for pair in pairs if pair} if all(pairs) else {"description": cell}


def provenance(cell: str) -> Json:
    """`production: 8821`, or a sentence about where the case came from."""
    if cell.startswith("{"):
        return structure(cell)
    kind, _, ref = cell.partition(":")
    if word(kind) in get_args(ProvenanceKind):
        return {"kind": word(kind)} | ({"ref": ref.strip()} if ref.strip() else {})
    kinds = (kind for start, kind in _SOURCES.items() if re.match(rf"{start}(uction|etic)?(_|$)", word(cell)))
    return {"kind": next(kinds, "imported"), "ref": cell}


def trials(cell: str) -> Json:
    if match := re.fullmatch(r"(?:(\d{1,4}) ?(?:of|/) ?)?(\d{1,4})(?:[.,]00?)?", cell):
        return {"run": int(match[2])} | ({"need": int(match[1])} if match[1] else {})
    return structure(cell)


def similarity(cell: str) -> JsonObject | None:
    if is_placeholder(cell):
        return None
    return _object(cell) if cell.startswith("{") else {"text": cell}
