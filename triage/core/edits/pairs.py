"""Lining up two versions of a list whose order matters."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import TypeVar

from triage.core.schema import Part
from triage.core.values import digest

P = TypeVar("P", bound=Part)


def changed_pairs(old: Sequence[P], new: Sequence[P]) -> Iterator[tuple[P | None, P | None]]:
    """Each item as it was and is. One that is put in does not make changes of all those after it."""
    was, now = ([digest(item.to_json()) for item in items] for items in (old, new))
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, was, now, autojunk=False).get_opcodes():
        if kind != "equal":
            yield from zip_longest(old[old_start:old_end], new[new_start:new_end])


def what_happened(before: object, after: object) -> str:
    if before and after:
        return "changed"
    return "added" if after else "removed"
