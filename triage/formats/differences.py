"""A comparison with a baseline, in lines of plain text."""

from collections.abc import Iterator, Sequence

from triage.core.comparison import HEADINGS, Change, Comparison

_QUIET = ("still_passing", "still_failing", "still_undecided")
_MOST = 20


def difference_lines(comparison: Comparison) -> Iterator[str]:
    for kind, heading in HEADINGS.items():
        if changes := comparison.of(kind):
            names = "" if kind == "still_passing" else f": {_some([_named(change) for change in changes])}"
            yield f"{heading} ({len(changes):,}){names}"
    for kind, heading in HEADINGS.items():
        if kind not in _QUIET and (variants := [one.id for one in comparison.variants if one.kind == kind]):
            yield f"Variants, {heading.lower()} ({len(variants):,}): {_some(variants, 5)}"
    if jumps := [f"{jump.id} {jump.sentence}" for jump in comparison.jumps]:
        yield f"Up by over {comparison.jump_percent:g}%: {_some(jumps, 10)}"
    if comparison.totals:
        yield "In all: " + "; ".join(total.sentence for total in comparison.totals)
    yield comparison.noise


def _named(change: Change) -> str:
    return f"{change.id} (its {' and '.join(change.moved)} changed)" if change.moved else change.id


def _some(names: Sequence[str], most: int = _MOST) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
