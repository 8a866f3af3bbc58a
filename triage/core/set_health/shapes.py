"""Whether a fixture still has the shape that its tool's results have in production."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeAlias

from triage.core.cases.fixtures import Fixture
from triage.core.failures import reads_as_failure
from triage.core.transcript import Call
from triage.core.values import MISSING, Json, is_number

ENOUGH_RESULTS = 5
_DEEPEST = 6
#: Stands for every item of a list, and for every key that is data (an id, a date, an address) and no field's name.
_EACH = "*"
_DATA_KEY = re.compile(r"\d{3}|^\d|@")

Path: TypeAlias = tuple[str, ...]


def _kind(value: Json) -> str:
    kinds = {dict: "an object", list: "a list", str: "text", bool: "yes or no"}
    return "a number" if is_number(value) else kinds.get(type(value), "")


def _inside(value: Json) -> list[tuple[str, Json]]:
    if isinstance(value, dict):
        return [(_EACH if _DATA_KEY.search(key) else key, item) for key, item in value.items()]
    return [(_EACH, item) for item in value] if isinstance(value, list) else []


def _fields(value: Json) -> set[str]:
    return {key for key, _ in _inside(value)} - {_EACH}


def _walk(value: Json, path: Path = ()) -> Iterator[tuple[Path, Json]]:
    yield path, value
    for key, item in _inside(value) if len(path) < _DEEPEST else ():
        yield from _walk(item, (*path, key))


def _name(path: Path) -> str:
    return f"“{'.'.join(path)}”" if path else "the result"


@dataclass
class Shape:
    """What one tool's results have had in common."""

    results: int = 0
    kinds: dict[Path, set[str]] = field(default_factory=dict)
    #: The fields that the object at a path always had, and those that it ever had.
    always: dict[Path, set[str]] = field(default_factory=dict)
    ever: dict[Path, set[str]] = field(default_factory=dict)

    def learn(self, result: Json) -> bool:
        """Whether this result showed anything new."""
        self.results += 1
        return sum(self._learn(path, value) for path, value in _walk(result)) > 0

    def _learn(self, path: Path, value: Json) -> bool:
        if not (kind := _kind(value)):
            return False
        is_new = kind not in self.kinds.setdefault(path, set())
        self.kinds[path].add(kind)
        if isinstance(value, dict):
            fields = _fields(value)
            always, ever = self.always.setdefault(path, set(fields)), self.ever.setdefault(path, set())
            is_new |= not always <= fields <= ever
            always &= fields
            ever |= fields
        return is_new

    def differences(self, result: Json) -> list[str]:
        """Null fits anything, and a field that only some results have is optional."""
        return list(dict.fromkeys(one for path, value in _walk(result) for one in self._differences(path, value)))

    def _differences(self, path: Path, value: Json) -> Iterator[str]:
        kind, seen = _kind(value), self.kinds.get(path)
        if kind and seen and kind not in seen:
            yield f"In production {_name(path)} is {' or '.join(sorted(seen))}; here it is {kind}."
        elif isinstance(value, dict) and seen:
            for key in sorted(self.always[path] - _fields(value)):
                yield f"Production always returned {_name((*path, key))}; the fixture lacks it."
            for key in sorted(_fields(value) - self.ever[path]):
                yield f"Production never returned {_name((*path, key))}; the fixture has it."


def learn_from(calls: Iterable[Call], shapes: dict[str, Shape]) -> set[str]:
    """Add the calls that succeeded to their tools' shapes. Gives the tools of which they showed something new."""
    answered = (call for call in calls if call.failed is False and call.result is not None)
    return {call.tool for call in answered if shapes.setdefault(call.tool, Shape()).learn(call.result)}


def answers_of(fixtures: Iterable[Fixture]) -> list[tuple[int, str, Json]]:
    """The place, tool and result of each fixture that stands for a call that succeeds."""
    return [
        (at, fixture.tool, result)
        for at, fixture in enumerate(fixtures)
        if fixture.result is not MISSING and not reads_as_failure(result := _parsed(fixture.result))
    ]


def _parsed(result: Json) -> Json:
    """A session's results are parsed when they come as JSON text, so a fixture's must be too."""
    if isinstance(result, str) and result.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(result)
    return result
