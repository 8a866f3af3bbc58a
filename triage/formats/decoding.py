"""Bytes to text, and text to JSON values that both databases can store."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from triage.core.errors import InvalidInput
from triage.core.values import Json, JsonObject, dumps, storable

MAX_DEPTH = 100

_TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"
_LINE_END = re.compile(r"\r\n?")
_GAP = re.compile(r"[\s\ufeff]*")
_GAP_IN_LIST = re.compile(r"[\s,]*")
#: Western code pages come first, and win a tie: short files give a detector little to go on.
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp932", "gb18030"]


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


def decode(data: bytes) -> str:
    """Text with LF line ends, from a file in whichever encoding it was saved."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = None
    if text is None or "\x00" in text[:4]:
        from charset_normalizer import from_bytes

        guess = from_bytes(data, cp_isolation=_ENCODINGS, threshold=0.5).best()
        if guess is None:
            raise InvalidInput("this is not a text file; save it as UTF-8")
        text = str(guess).removeprefix("\ufeff")
    return _LINE_END.sub("\n", text)


def _unique_keys(pairs: list[tuple[str, Json]]) -> JsonObject:
    data = dict(pairs)
    if len(data) < len(pairs):
        keys = [key for key, _ in pairs]
        repeated = next(key for key in keys if keys.count(key) > 1)
        raise InvalidInput(f'the key "{repeated}" is given twice, and only one could count')
    return data


def _no_constant(name: str) -> None:
    raise InvalidInput(f"{name} is not a JSON value")


_LENIENT = json.JSONDecoder(strict=False)
_STRICT = json.JSONDecoder(strict=False, object_pairs_hook=_unique_keys, parse_constant=_no_constant)


def clean(value: Json) -> Json:
    """A value from outside, made safe to walk and to store."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nested = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        if not (level := [item for items in nested for item in items]):
            return storable(value)
    raise InvalidInput(_TOO_DEEP)


def loads(text: str | bytes, *, strict: bool = False) -> Json:
    """One JSON document. `strict` refuses repeated keys and NaN, which logs may have but cases may not."""
    text = decode(text) if isinstance(text, bytes) else text
    try:
        return clean((_STRICT if strict else _LENIENT).decode(text))
    except InvalidInput:
        raise
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}" if "\n" in text.strip() else f"column {error.colno}"
        raise InvalidInput(f"not valid JSON ({error.msg.removesuffix(' at')} at {place})") from None
    except RecursionError:
        raise InvalidInput(_TOO_DEEP) from None
    except ValueError:
        raise InvalidInput("it holds a number too long to read") from None


def parsed(value: Json) -> Json:
    """Arguments or a result, parsed if given as JSON text. A number is parsed only if that loses nothing."""
    while isinstance(value, str) and value.lstrip()[:1] in set('{["-0123456789tfn'):
        try:
            inner = loads(value)
        except InvalidInput:
            break
        if not isinstance(inner, dict | list) and dumps(inner) != value.strip() and value.lstrip()[0] != '"':
            break
        value = inner
    return value


def records(data: bytes, *, strict: bool = False) -> Iterator[Record]:
    """The values of a JSONL file, a JSON list, or documents one after another. A bad line costs that line."""
    text = decode(data)
    lines = text.split("\n")
    if not _is_object(next((line for line in lines if line.strip()), "")):
        try:
            yield from list(_documents(text, _STRICT if strict else _LENIENT))
            return
        except (ValueError, RecursionError):
            if text.lstrip()[:1] == "[" or not any(map(_is_object, lines[:50])):
                yield _record(1, text, strict)
                return
    for number, line in enumerate(lines, 1):
        if line := line.strip().removeprefix("\ufeff"):
            yield _record(number, line, strict)


def _record(line: int, text: str, strict: bool) -> Record:
    try:
        return Record(line, loads(text, strict=strict))
    except InvalidInput as error:
        return Record(line, error=str(error))


def _is_object(line: str) -> bool:
    return line.startswith("{") and not _record(1, line, strict=False).error


def _skip(gap: re.Pattern[str], text: str, at: int) -> int:
    match = gap.match(text, at)
    return match.end() if match else at


def _documents(text: str, decoder: json.JSONDecoder) -> Iterator[Record]:
    at, line, counted, in_list = 0, 1, 0, False
    while (at := _skip(_GAP_IN_LIST if in_list else _GAP, text, at)) < len(text):
        if text[at] == ("]" if in_list else "["):
            at, in_list = at + 1, not in_list
            continue
        line, counted = line + text.count("\n", counted, at), at
        value, at = decoder.raw_decode(text, at)
        yield Record(line, clean(value))
    if in_list:
        raise ValueError("the list is never closed")
