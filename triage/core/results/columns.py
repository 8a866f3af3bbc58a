"""A run's summaries as columns. Two runs of thousands of cases compare in milliseconds, with no object for each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from math import fsum
from typing import Self

from triage.core.results.comparison import HEADINGS, HELD, Jump, Kind, Tested, change_between
from triage.core.results.grading import Verdict
from triage.core.results.summary import FIGURES, Summary


@dataclass(frozen=True)
class RunColumns:
    """Sorted by id, each variant after its case. It holds hashes of the ids, so it never names a purged case."""

    #: Where each result is stored.
    rows: list[int]
    keys: list[str]
    is_variant: list[bool]
    versions: list[int]
    verdicts: list[Verdict]
    #: That of the case, a space, and that of its fixtures.
    digests: list[str]
    judges: list[str]
    usage: dict[str, list[float | None]]

    @classmethod
    def of(cls, summaries: Mapping[int, Summary]) -> Self:
        rows = sorted(summaries, key=lambda row: (summaries[row].parent or summaries[row].id, summaries[row].parent))
        ordered = [summaries[row] for row in rows]
        return cls(
            rows=rows,
            keys=[sha256(one.id.encode()).hexdigest()[:16] for one in ordered],
            is_variant=[bool(one.parent) for one in ordered],
            versions=[one.version for one in ordered],
            verdicts=[one.verdict for one in ordered],
            digests=[f"{one.digests['case']} {one.digests['fixtures']}" for one in ordered],
            judges=[one.judge for one in ordered],
            usage={name: [one.usage.get(name) for one in ordered] for name in FIGURES},
        )

    def summary(self, at: int, judge_settings: str, case_id: str = "", parent: str = "") -> Summary:
        digests = dict(zip(("case", "fixtures"), self.digests[at].split(), strict=True))
        usage = {name: mean for name, column in self.usage.items() if (mean := column[at]) is not None}
        return Summary(
            case_id, self.versions[at], self.verdicts[at], digests, self.judges[at], judge_settings, usage, parent
        )


@dataclass(frozen=True)
class SheetComparison(Tested):
    """What a `Comparison` of the same runs says, with rows in place of ids."""

    before: RunColumns
    after: RunColumns
    judge_settings: tuple[str, str]
    jump_percent: float

    @cached_property
    def _places(self) -> list[int | None]:
        """For each result of the new run, its place in the baseline."""
        places = {key: at for at, key in enumerate(self.before.keys)}
        return [*map(places.get, self.after.keys)]

    @cached_property
    def _kinds(self) -> list[Kind]:
        """Pairs that look alike are of one kind, so only the first of them is worked out."""
        old, new, (old_judge, new_judge) = self.before, self.after, self.judge_settings
        known: dict[object, Kind] = {None: "added"}
        kinds = []
        for at, was in enumerate(self._places):
            look = None
            if was is not None:
                same = old.digests[was] == new.digests[at]
                look = (old.verdicts[was], new.verdicts[at], same, old.judges[was], new.judges[at])
                if look not in known:
                    known[look] = change_between(old.summary(was, old_judge), new.summary(at, new_judge)).kind
            kinds.append(known[look])
        return kinds

    @cached_property
    def _removed(self) -> list[int]:
        return sorted(set(range(len(self.before.rows))).difference(self._places))

    @cached_property
    def counts(self) -> dict[Kind, int]:
        found = Counter([kind for kind, variant in zip(self._kinds, self.after.is_variant, strict=True) if not variant])
        found["removed"] = sum(not self.before.is_variant[at] for at in self._removed)
        return {kind: found[kind] for kind in HEADINGS}

    def rows(self, kinds: Sequence[Kind]) -> list[tuple[int | None, int | None]]:
        """The baseline's row and the new run's, for each change of these kinds in turn."""
        found: dict[Kind, list[tuple[int | None, int | None]]] = {kind: [] for kind in kinds}
        for kind, was, row in zip(self._kinds, self._places, self.after.rows, strict=True):
            if kind in found:
                found[kind].append((None if was is None else self.before.rows[was], row))
        found["removed"] = [(self.before.rows[at], None) for at in self._removed]
        return [pair for kind in kinds for pair in found[kind]]

    @cached_property
    def _figures(self) -> dict[str, list[tuple[int, float, float]]]:
        held = [(was, at) for at, was in enumerate(self._places) if was is not None and self._kinds[at] in HELD]
        columns = {name: (self.before.usage[name], self.after.usage[name]) for name in FIGURES}
        return {
            name: [(at, a, b) for was, at in held if (a := old[was]) is not None and (b := new[at]) is not None]
            for name, (old, new) in columns.items()
        }

    @cached_property
    def jumps(self) -> list[Jump]:
        """Each has the new run's row for its id."""
        nearly = 1 + self.jump_percent / 101  # a cheap first sieve
        rises = (
            Jump(str(self.after.rows[at]), name, old, new)
            for name, figures in self._figures.items()
            for at, old, new in figures
            if new > old * nearly
        )
        return [rise for rise in rises if rise.is_over(self.jump_percent)]

    @property
    def totals(self) -> list[Jump]:
        return [
            Jump("", name, fsum([one[1] for one in figures]), fsum([one[2] for one in figures]))
            for name, figures in self._figures.items()
            if figures
        ]
