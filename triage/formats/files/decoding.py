"""Text to JSON values that both databases can store."""

import ast
import json
import math
import re
import warnings
from pathlib import Path
from typing import NamedTuple

from triage.core.errors import InvalidInput
from triage.core.values import MISSING, Json, JsonObject, dumps, storable
from triage.formats.files.charsets import decode

MAX_DEPTH = 100
#: In one document or line. A value takes up to 200 bytes once it is read, however few it took in the file.
MAX_VALUES = 2_000_000
#: Python's own parser takes twenty times that.
_MAX_PRINTED = MAX_VALUES // 20

NOT_JSON = "not valid JSON"
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"
TOO_MANY = f"it holds more than {MAX_VALUES:,} values; split it, or save it as JSONL with a record on each line"
_CONTAINERS = (dict, list)
_STARTS_AS_JSON = re.compile(r'\s*(?:[{["\d-]|true|false|null)')
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNSTORABLE_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")


class Record(NamedTuple):
    """One value of a file, or the reason why its line could not be read."""

    line: int
    value: Json = None
    error: str = ""


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror}") from None


def _unique_keys(pairs: list[tuple[str, Json]]) -> JsonObject:
    data = dict(pairs)
    if len(data) < len(pairs):
        keys = [key for key, _ in pairs]
        repeated = next(key for key in keys if keys.count(key) > 1)
        raise InvalidInput(f'the key "{repeated}" is given twice, and only one could count')
    return data


def _no_constant(name: str) -> None:
    raise InvalidInput(f"{name} is not a JSON value")


def _finite(text: str) -> Json:
    number = float(text)
    return number if math.isfinite(number) else json.dumps(number)


LENIENT = json.JSONDecoder(strict=False, parse_float=_finite, parse_constant=str)
_STRICT = json.JSONDecoder(
    strict=False, object_pairs_hook=_unique_keys, parse_float=_finite, parse_constant=_no_constant
)


def decoder_for(*, strict: bool) -> json.JSONDecoder:
    return _STRICT if strict else LENIENT


def clean(value: Json) -> Json:
    """A value from outside, made safe to walk and to store."""
    _check_depth(value)
    return storable(value)


def most_values_in(text: str, start: int = 0) -> int:
    """No fewer than the text holds, counted without reading them: its commas and opening brackets."""
    return sum(text.count(mark, start) for mark in ",[{")


def check_count(text: str, start: int = 0) -> None:
    if len(text) - start > MAX_VALUES and most_values_in(text, start) > MAX_VALUES:
        raise InvalidInput(TOO_MANY)


def cleaned_from(text: str, value: Json) -> Json:
    """`clean` for what a decoder here made of `text`. The text nearly always shows that no walk is needed."""
    if len(text) > MAX_DEPTH and text.count("{") + text.count("[") > MAX_DEPTH:
        _check_depth(value)
    escaped = "\\u" in text and _UNSTORABLE_ESCAPE.search(text)
    suspect = escaped or "\x00" in text or (not text.isascii() and _SURROGATE.search(text))
    return storable(value) if suspect else value


def _check_depth(value: Json) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nested = [item.values() if isinstance(item, dict) else item for item in level if isinstance(item, _CONTAINERS)]
        if not (level := [item for items in nested for item in items]):
            return
    raise InvalidInput(TOO_DEEP)


def loads(text: str | bytes, *, strict: bool = False) -> Json:
    """One JSON document. `strict` refuses what only logs may have: repeated keys, NaN and mixed encodings."""
    text = decode(text, strict=strict) if isinstance(text, bytes) else text
    check_count(text)
    try:
        return cleaned_from(text, decoder_for(strict=strict).decode(text))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}" if "\n" in text.strip() else f"column {error.colno}"
        raise InvalidInput(json_fault(error, place)) from None
    except (ValueError, RecursionError) as error:
        raise InvalidInput(json_fault(error)) from None


def json_fault(error: ValueError | RecursionError, place: str = "") -> str:
    """What a decoder here raised, as a reason. `place` is where the syntax broke."""
    if isinstance(error, json.JSONDecodeError):
        return f"{NOT_JSON} ({error.msg.removesuffix(' at')} at {place})"
    if isinstance(error, InvalidInput):
        return str(error)
    return TOO_DEEP if isinstance(error, RecursionError) else "it holds a number too long to read"


def python_literal(text: str, *, strict: bool = False) -> Json:
    """A value as Python prints it, or MISSING if it is none that JSON could hold. `strict` refuses repeated keys."""
    if len(text) > _MAX_PRINTED and most_values_in(text) > _MAX_PRINTED:
        return MISSING
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, mode="eval")
        value = loads(json.dumps(ast.literal_eval(tree)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return MISSING
    for node in ast.walk(tree) if strict else ():
        if isinstance(node, ast.Dict):
            _unique_keys([(ast.literal_eval(key), None) for key in node.keys if key])
    return value


def parsed(value: Json) -> Json:
    """Arguments or a result, parsed if given as JSON text. A number is parsed only if that loses nothing."""
    while isinstance(value, str) and _STARTS_AS_JSON.match(value):
        try:
            inner = loads(value)
        except InvalidInput:
            break
        if not isinstance(inner, dict | list) and dumps(inner) != value.strip() and value.lstrip()[0] != '"':
            break
        value = inner
    return value


def read_record(line: int, text: str, strict: bool = False) -> Record:
    try:
        return Record(line, loads(text, strict=strict))
    except InvalidInput as error:
        return Record(line, error=str(error))


def is_object_line(line: str) -> bool:
    return line.startswith("{") and not read_record(1, line, strict=False).error
