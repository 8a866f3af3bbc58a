"""A comparison with a baseline, in lines of plain text."""

from collections.abc import Iterator

from triage.core.results.comparison import HEADINGS, Comparison, ResultChange
from triage.core.text import first_few

_QUIET = ("still_passing", "still_failing", "still_undecided")
_MOST = 20


def difference_lines(comparison: Comparison) -> Iterator[str]:
    for kind, heading in HEADINGS.items():
        if changes := comparison.of(kind):
            names = "" if kind == "still_passing" else f": {first_few([*map(_named, changes)], _MOST)}"
            yield f"{heading} ({len(changes):,}){names}"
    for kind, heading in HEADINGS.items():
        if kind not in _QUIET and (variants := [one.id for one in comparison.variants if one.kind == kind]):
            yield f"Variants, {heading.lower()} ({len(variants):,}): {first_few(variants, 5)}"
    if jumps := [f"{jump.id} {jump.sentence}" for jump in comparison.jumps]:
        yield f"Up by over {comparison.jump_percent:g}%: {first_few(jumps, 10)}"
    if comparison.totals:
        yield "In all: " + "; ".join(total.sentence for total in comparison.totals)
    yield comparison.noise


def _named(change: ResultChange) -> str:
    return f"{change.id} (its {' and '.join(change.moved)} changed)" if change.moved else change.id
