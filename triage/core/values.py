"""JSON values: comparing them, reaching into them and writing them down."""

import enum
import hashlib
import json
import math
import re
from collections.abc import Callable, Iterator
from decimal import Decimal, InvalidOperation
from typing import Any, Final, TypeAlias

#: Anything that `json.loads` can return.
Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Json]


class Missing(enum.Enum):
    """No value at all, where null is a value."""

    MISSING = enum.auto()


MISSING: Final = Missing.MISSING

_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_SPELT_NUMBER = re.compile(r"\s*[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?\s*")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def dumps(value: Json, indent: int | None = None) -> str:
    """JSON as people read it: UTF-8 unescaped, keys in their order, integers exact."""
    return json.dumps(value, ensure_ascii=False, allow_nan=False, indent=indent)


def digest(value: Json) -> str:
    """A SHA-256 that does not depend on the order of keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def is_number(value: Json) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def same(left: Json, right: Json) -> bool:
    """Exact JSON equality: 1 is 1.0, but neither true nor "1"."""
    return bool(left == right) and _booleans_agree(left, right)


def _booleans_agree(left: Json, right: Json) -> bool:
    """For values that Python finds equal, as it does true and 1."""
    if isinstance(left, dict):
        return all(map(_booleans_agree, left.values(), map(right.get, left)))
    if isinstance(left, list):
        return all(map(_booleans_agree, left, right))
    return (type(left) is bool) == (type(right) is bool)


def differing_keys(left: JsonObject, right: JsonObject) -> list[str]:
    """Those that one lacks, or whose values are not the same."""
    return [key for key in left | right if not same(left.get(key, MISSING), right.get(key, MISSING))]


def as_number(value: Json, *, loosely: bool = False) -> Decimal | None:
    """A number, or text that is one in JSON's syntax. `loosely` also reads " 007" and "+5"."""
    spelling = _SPELT_NUMBER if loosely else _JSON_NUMBER
    if is_number(value) or (isinstance(value, str) and spelling.fullmatch(value)):
        try:
            return Decimal(str(value).strip())
        except InvalidOperation:
            return None
    return None


def as_text(value: Json) -> str:
    """A value as it would be written in a sentence."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value if isinstance(value, str) else dumps(value)


def at_path(value: Json, path: str) -> Json:
    """The value at a dotted path such as `passengers.0.name`, or MISSING. The empty path is the value."""
    if isinstance(value, dict) and path in value:
        return value[path]
    for part in path.split(".") if path else ():
        if isinstance(value, dict) and part in value:
            value = value[part]
        elif isinstance(value, list) and part.isdecimal() and int(part) < len(value):
            value = value[int(part)]
        else:
            return MISSING
    return value


def is_present(value: Json) -> bool:
    return value is not MISSING and value is not None and value != ""


def leaves(value: Json, *, keys: bool = False) -> Iterator[Json]:
    """Every plain value inside `value`, and with `keys` every key too."""
    if isinstance(value, dict):
        if keys:
            yield from value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from leaves(item, keys=keys)
    else:
        yield value


def map_leaves(value: Json, change: Callable[[Json], Json], rename: Callable[[str], str] | None = None) -> Json:
    """A copy with `change` applied to every plain value, and to every key unless `rename` is given for those."""
    if isinstance(value, dict):
        return {(rename or change)(key): map_leaves(item, change, rename) for key, item in value.items()}
    if isinstance(value, list):
        return [map_leaves(item, change, rename) for item in value]
    return change(value)


def storable_text(text: str) -> str:
    """Text that both databases keep alike: NUL and lone surrogates become U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", text)


def storable(value: Json) -> Json:
    """`storable_text` throughout a value. NaN and the infinities, which JSON lacks, become text."""
    return map_leaves(value, _storable_leaf)


def _storable_leaf(leaf: Json) -> Json:
    if isinstance(leaf, str):
        return storable_text(leaf)
    if isinstance(leaf, float) and not math.isfinite(leaf):
        return json.dumps(leaf)
    return leaf
