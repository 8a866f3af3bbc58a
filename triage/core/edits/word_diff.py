"""Marking the words that differ between two texts."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

_TOKEN = re.compile(r"\w+|\s+|.")
#: Comparing takes quadratic time, so a longer difference is marked whole.
_MAX_TOKENS = 600


class Piece(NamedTuple):
    text: str
    differs: bool


def mark_differences(before: str, after: str) -> tuple[list[Piece], list[Piece]]:
    """Each text in pieces. Where one is empty there is nothing to compare, and nothing is marked."""
    if not (before and after):
        return [Piece(before, False)], [Piece(after, False)]
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    spans = _spans(old, new)
    return (
        [Piece("".join(old[start:end]), differs) for differs, start, end, _, _ in spans if end > start],
        [Piece("".join(new[start:end]), differs) for differs, _, _, start, end in spans if end > start],
    )


def _shared(old: list[str], new: list[str]) -> int:
    return next(
        (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), min(len(old), len(new))
    )


def _spans(old: list[str], new: list[str]) -> list[tuple[bool, int, int, int, int]]:
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    old_end, new_end = len(old) - tail, len(new) - tail
    middle = [(True, head, old_end, head, new_end)]
    if max(old_end, new_end) - head <= _MAX_TOKENS:
        steps = SequenceMatcher(None, old[head:old_end], new[head:new_end]).get_opcodes()
        middle = [(tag != "equal", head + a, head + b, head + c, head + d) for tag, a, b, c, d in steps]
    return [(False, 0, head, 0, head), *middle, (False, old_end, len(old), new_end, len(new))]
