"""A project's own patterns and exceptions."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from triage.core.cases.patterns import compile_regex
from triage.core.errors import InvalidInput
from triage.core.redaction.hits import BETWEEN, Hit, fold, occurrences
from triage.core.redaction.stand_ins import StandIns

MAX_RULES = 100


def _compiled(pattern: str) -> Any:
    try:
        compiled = compile_regex(pattern)
    except ValueError as error:
        raise InvalidInput(f'The pattern "{pattern}" {error}.') from None
    if compiled.search("") or all(compiled.search(word) for word in ("the", "and", "you")):
        raise InvalidInput(f'The pattern "{pattern}" would match almost any text. Make it narrower.')
    return compiled


class Rules:
    """An exception is a value to leave alone, a whole e-mail domain as `@shop.example`, or a field as `field:sku`."""

    def __init__(self, patterns: Sequence[str] = (), exceptions: Sequence[str] = ()) -> None:
        if max(len(patterns), len(exceptions)) > MAX_RULES:
            raise InvalidInput(f"A project can have {MAX_RULES} patterns and {MAX_RULES} exceptions at most.")
        self._patterns = [_compiled(pattern) for pattern in patterns]
        self.plain_fields = {one.removeprefix("field:").strip() for one in exceptions if one.startswith("field:")}
        self._domains = tuple(fold(one) for one in exceptions if one.startswith("@"))
        self._values = {fold(one) for one in exceptions if one and not one.startswith(("@", "field:"))}

    @property
    def has_patterns(self) -> bool:
        return bool(self._patterns)

    def excepts(self, value: str) -> bool:
        return bool(self._values) and fold(value) in self._values

    def matches(self, value: str) -> bool:
        return any(pattern.search(value) for pattern in self._patterns)

    def apply(self, text: str, folded: str, hits: list[Hit], stand_ins: StandIns) -> list[Hit]:
        """The hits that remain, and the patterns' own. An exception shields only what lies wholly inside it."""
        if self._patterns:
            hits = sorted(
                [*_making_room(self._find(text, stand_ins), hits, text), *hits], key=lambda hit: hit.start - hit.end
            )
        if not self._values and not self._domains:
            return hits
        kept = list(occurrences(self._values, folded))
        return [
            hit._replace(stand_in=text[hit.start : hit.end])
            if folded.endswith(self._domains, hit.start, hit.end)
            or any(a <= hit.start and hit.end <= b for a, b in kept)
            else hit
            for hit in hits
        ]

    def _find(self, text: str, stand_ins: StandIns) -> Iterator[Hit]:
        offset = 0
        for part in text.split(BETWEEN):
            for pattern in self._patterns if part else ():
                for found in pattern.finditer(part):
                    start, end = found.span(1 if pattern.groups and found.group(1) else 0)
                    value = part[start:end]
                    made = stand_ins.digits(value) if _changes_only_digits(value) else stand_ins.scramble(value)
                    yield Hit(offset + start, offset + end, "pattern", made)
            offset += len(part) + 1


def _making_room(own: Iterator[Hit], others: list[Hit], text: str) -> Iterator[Hit]:
    """A pattern that changes only digits must not shield a name or an e-mail address that it overlaps."""
    lettered = {at for hit in others for at in range(hit.start, hit.end) if text[at].isalpha()}
    for hit in own:
        if _changes_only_digits(text[hit.start : hit.end]) and not lettered.isdisjoint(range(hit.start, hit.end)):
            for run in re.finditer(r"\d+", hit.stand_in):
                yield Hit(hit.start + run.start(), hit.start + run.end(), hit.kind, run[0])
        else:
            yield hit


def _changes_only_digits(value: str) -> bool:
    return sum(map(str.isdigit, value)) > 3
