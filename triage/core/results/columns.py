"""A run's summaries as columns. Two runs of thousands of cases compare in milliseconds, with no object for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Self, TypeVar

from triage.core.results.comparison import (
    ChangeColumns,
    Jump,
    Kind,
    Pair,
    Tested,
    change_between,
    pair_up,
    usage_columns,
)
from triage.core.results.grading import Verdict
from triage.core.results.summary import FIGURES, NO_VARIANTS, Summary, Variants, with_variants_noted

T = TypeVar("T")


@dataclass(frozen=True)
class RunColumns:
    """A run's results, sorted by id with each variant after its case.

    It holds hashes of the ids, so it never names a purged case. It is stored under these field names.
    """

    #: Where each result is stored.
    rows: list[int]
    keys: list[str]
    is_variant: list[bool]
    versions: list[int]
    verdicts: list[Verdict]
    #: The hash of the case, a space, and the hash of its fixtures.
    digests: list[str]
    judges: list[str]
    usage: dict[str, list[float | None]]
    #: The rows of the passes that an outage would also get.
    outage_rows: list[int] = field(default_factory=list)
    #: By the place of each case that has variants. JSON keeps the place as text, and the note as a list.
    variant_notes: dict[str, Variants] = field(default_factory=dict)

    @classmethod
    def of(cls, summaries: Mapping[int, Summary]) -> Self:
        """The columns for these summaries, each given under the row that stores its result."""

        def variants_after_their_case(row: int) -> tuple[str, str]:
            summary = summaries[row]
            return summary.parent or summary.id, summary.parent

        rows = sorted(summaries, key=variants_after_their_case)
        ordered = with_variants_noted([summaries[row] for row in rows])
        return cls(
            rows=rows,
            keys=[sha256(one.id.encode()).hexdigest()[:16] for one in ordered],
            is_variant=[bool(one.parent) for one in ordered],
            versions=[one.version for one in ordered],
            verdicts=[one.verdict for one in ordered],
            digests=[f"{one.digests['case']} {one.digests['fixtures']}" for one in ordered],
            judges=[one.judge for one in ordered],
            usage=usage_columns(ordered),
            outage_rows=[row for row in rows if summaries[row].passes_an_outage],
            variant_notes={str(at): one.variants for at, one in enumerate(ordered) if one.variants.digest},
        )

    def variants_at(self, at: int) -> Variants:
        note = self.variant_notes.get(str(at))
        return Variants(*note) if note else NO_VARIANTS

    @cached_property
    def outage_passes(self) -> frozenset[int]:
        return frozenset(self.outage_rows)

    def summary(self, at: int, judge_settings: str, case_id: str = "", parent: str = "") -> Summary:
        """The summary at one place. The arguments supply what the columns do not hold."""
        case_digest, fixtures_digest = self.digests[at].split()
        usage = {}
        for figure, column in self.usage.items():
            mean = column[at]
            if mean is not None:
                usage[figure] = mean
        return Summary(
            id=case_id,
            version=self.versions[at],
            verdict=self.verdicts[at],
            digests={"case": case_digest, "fixtures": fixtures_digest},
            judge=self.judges[at],
            judge_settings=judge_settings,
            usage=usage,
            parent=parent,
            passes_an_outage=self.rows[at] in self.outage_passes,
        )


@dataclass(frozen=True)
class ColumnComparison(Tested):
    """A comparison that knows each result by its stored row, for a page that names only a few of the cases."""

    before: RunColumns
    after: RunColumns
    #: The baseline's, then the new run's.
    judge_settings: tuple[str, str]
    jump_percent: float

    @cached_property
    def counts(self) -> dict[Kind, int]:
        return self._columns.counts()

    @cached_property
    def jumps(self) -> list[Jump]:
        """The figures that rose by more than the limit. Each has the new run's row for its id."""
        return self._columns.jumps(self.jump_percent)

    @property
    def totals(self) -> list[Jump]:
        return self._columns.totals()

    def rows(self, kinds: Sequence[Kind]) -> list[tuple[int | None, int | None]]:
        """The baseline's row and the new run's, for each change of these kinds in turn."""
        by_kind: dict[Kind, list[Pair]] = {kind: [] for kind in kinds}
        for kind, pair in zip(self._columns.kinds, self._pairs, strict=True):
            if kind in by_kind:
                by_kind[kind].append(pair)
        rows = []
        for kind in kinds:
            for was, now in by_kind[kind]:
                old_row = None if was is None else self.before.rows[was]
                new_row = None if now is None else self.after.rows[now]
                rows.append((old_row, new_row))
        return rows

    @cached_property
    def _pairs(self) -> list[Pair]:
        return pair_up(self.before.keys, self.after.keys)

    @cached_property
    def _columns(self) -> ChangeColumns:
        old_places = [was for was, _ in self._pairs]
        new_places = [now for _, now in self._pairs]
        removed_are_variants = [self.before.is_variant[was] for was in self._removed()]
        changes = self._changes()
        return ChangeColumns(
            labels=_picked(self.after.rows, new_places),
            kinds=[kind for kind, _ in changes],
            held=[held for _, held in changes],
            is_variant=self.after.is_variant + removed_are_variants,
            usage_before={figure: _picked(self.before.usage[figure], old_places) for figure in FIGURES},
            usage_after={figure: _picked(self.after.usage[figure], new_places) for figure in FIGURES},
        )

    def _removed(self) -> list[int]:
        """The places of the results that only the baseline has. Their pairs come last."""
        return [was for was, now in self._pairs if now is None and was is not None]

    def _changes(self) -> list[tuple[Kind, bool]]:
        """Each pair's kind, and whether it held. Of pairs with the same facts, only the first is worked out."""
        old, new = self.before, self.after
        known: dict[object, tuple[Kind, bool]] = {}
        changes: list[tuple[Kind, bool]] = []
        for was, now in self._pairs:
            if was is None:
                changes.append(("added", False))
            elif now is None:
                changes.append(("removed", False))
            else:
                old_variants, new_variants = old.variants_at(was), new.variants_at(now)
                facts = (
                    (old.verdicts[was], old_variants.verdict, old.judges[was]),
                    (new.verdicts[now], new_variants.verdict, new.judges[now]),
                    (old.digests[was] == new.digests[now], old_variants.digest == new_variants.digest),
                    (new.rows[now] in new.outage_passes, new_variants.passes_an_outage),
                )
                if facts not in known:
                    before = replace(old.summary(was, self.judge_settings[0]), variants=old_variants)
                    after = replace(new.summary(now, self.judge_settings[1]), variants=new_variants)
                    change = change_between(before, after)
                    known[facts] = change.kind, change.held
                changes.append(known[facts])
        return changes


def _picked(column: Sequence[T], places: Sequence[int | None]) -> list[T | None]:
    """A column's values at these places, with None where there is no place."""
    return [None if at is None else column[at] for at in places]
