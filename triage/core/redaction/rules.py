"""A project's own patterns and exceptions."""

from collections.abc import Iterator, Sequence
from typing import Any

import re2

from triage.core.errors import InvalidInput
from triage.core.redaction.hits import BETWEEN, Hit, fold, occurrences
from triage.core.redaction.stand_ins import StandIns

MAX_RULES = 100


def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise InvalidInput(f'The pattern "{pattern}" is not a regular expression in RE2\'s syntax: {cause}.') from None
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

    def excepts(self, value: str) -> bool:
        return bool(self._values) and fold(value) in self._values

    def apply(self, text: str, folded: str, hits: list[Hit], stand_ins: StandIns) -> list[Hit]:
        """The hits that remain, and the patterns' own. An exception shields only what lies wholly inside it."""
        if self._patterns:
            hits = sorted([*self._find(text, stand_ins), *hits], key=lambda hit: hit.start - hit.end)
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
                    made = stand_ins.digits(value) if sum(map(str.isdigit, value)) > 3 else stand_ins.scramble(value)
                    yield Hit(offset + start, offset + end, "pattern", made)
            offset += len(part) + 1
