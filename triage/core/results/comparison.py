"""Two runs compared, like with like: what moved, and whether it could be noise.

`pair_up` matches the results, `change_between` says what happened to a pair, and `ChangeColumns` works out the
figures. `Comparison` here and `columns.ColumnComparison` only present those, by case id and by stored row.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import fsum
from typing import Literal, TypeAlias

from triage.core.results.gate import GateDecision
from triage.core.results.summary import FIGURES, RULES_CASES, Summary, with_variants_noted
from triage.core.text import counted
from triage.core.values import JsonObject

Kind: TypeAlias = Literal[
    "regressed", "became_undecided", "now_failing", "fixed", "unproven_pass", "now_passing", "changed",
    "still_failing", "still_undecided", "added", "removed", "still_passing",
]  # fmt: skip

#: In the order in which they are shown.
HEADINGS: dict[Kind, str] = {
    "regressed": "Regressed",
    "became_undecided": "Became undecided",
    "now_failing": "Undecided before, failing now",
    "fixed": "Fixed",
    "unproven_pass": "Passing now, but an outage would pass too",
    "now_passing": "Undecided before, passing now",
    "changed": "Changed, so not compared",
    "still_failing": "Still failing",
    "still_undecided": "Still undecided",
    "added": "Only in the new run",
    "removed": "Only in the baseline",
    "still_passing": "Still passing",
}
#: Figures compare only where the verdict held: an agent that now does the job may take longer than one that gave up.
HELD = ("still_passing", "still_failing")
DEFAULT_JUMP_PERCENT = 20.0
SIGNIFICANCE = 0.05

_MOVES: dict[tuple[str, str], Kind] = {
    ("pass", "pass"): "still_passing",
    ("pass", "fail"): "regressed",
    ("fail", "pass"): "fixed",
    ("fail", "fail"): "still_failing",
}
_FROM_UNDECIDED: dict[str, Kind] = {"pass": "now_passing", "fail": "now_failing"}
_NAMES = {"turns": "turns", "tokens": "tokens", "cost_usd": "cost"}
_JUMPS_NAMED = 5

#: A result's place in the baseline and in the new run, or None where that run lacks it.
Pair: TypeAlias = tuple[int | None, int | None]


@dataclass(frozen=True, slots=True)
class ResultChange:
    id: str
    kind: Kind
    before: Summary | None
    after: Summary | None
    #: For a changed case: "case", "fixtures", "judge" or "variants". For a house rule: "rule" or "set of cases".
    moved: tuple[str, ...] = ()
    parent: str = ""

    @property
    def held(self) -> bool:
        """Whether the case itself, its variants aside, was the same test and ended the same way."""
        if not self.before or not self.after or what_moved(self.before, self.after):
            return False
        return _verdict_change(self.before.verdict, self.after.verdict) in HELD

    def to_json(self) -> JsonObject:
        data: JsonObject = {
            "id": self.id,
            "change": self.kind,
            "before": self.before.overall if self.before else None,
            "after": self.after.overall if self.after else None,
        }
        if self.moved:
            data["moved"] = list(self.moved)
        if self.parent:
            data["parent"] = self.parent
        return data


@dataclass(frozen=True, slots=True)
class Jump:
    """A figure in both runs: one case's mean for a trial or, with no id, the sum of those."""

    id: str
    figure: str
    before: float
    after: float

    @property
    def percent(self) -> float | None:
        """By how much it rose, or None for a rise from nothing."""
        if not self.before:
            return None if self.after else 0
        return round((self.after / self.before - 1) * 100, 6)

    def is_over(self, limit: float) -> bool:
        return self.percent is None or self.percent > limit

    @property
    def name(self) -> str:
        return _NAMES[self.figure]

    @property
    def sentence(self) -> str:
        rise = "" if self.percent is None else f" ({self.percent:+.0f}%)"
        return f"{self.name} {self._written(self.before)} to {self._written(self.after)}{rise}"

    def _written(self, value: float) -> str:
        if self.figure == "cost_usd":
            return f"${value:,.6f}".rstrip("0").rstrip(".")
        return f"{value:,.1f}".rstrip("0").rstrip(".")

    def to_json(self) -> JsonObject:
        figures = {"figure": self.figure, "before": self.before, "after": self.after, "percent": self.percent}
        if self.id:
            return {"id": self.id} | figures
        return figures


@dataclass(frozen=True)
class ChangeColumns:
    """The changes between two runs, with a column for each fact and a place in it for each pair of results.

    There is no object for a pair, so thousands of cases add up in milliseconds.
    """

    #: What a jump gives as its id.
    labels: Sequence[object]
    kinds: Sequence[Kind]
    held: Sequence[bool]
    is_variant: Sequence[bool]
    #: For each figure, its mean in the baseline and in the new run. None is unknown.
    usage_before: Mapping[str, Sequence[float | None]]
    usage_after: Mapping[str, Sequence[float | None]]

    def counts(self) -> dict[Kind, int]:
        """How many cases are of each kind. A variant counts only through its case."""
        counts = dict.fromkeys(HEADINGS, 0)
        for kind, is_variant in zip(self.kinds, self.is_variant, strict=True):
            if not is_variant:
                counts[kind] += 1
        return counts

    def jumps(self, limit: float) -> list[Jump]:
        """The figures that rose by more than `limit` percent, one figure after another."""
        # Most figures are nowhere near the limit. This is a little under it, and spares making a Jump for those.
        least_ratio = 1 + max(limit, 0) / 101
        jumps = []
        for figure, rows in self._comparable.items():
            for label, before, after in rows:
                if after > before * least_ratio:
                    jump = Jump(str(label), figure, before, after)
                    if jump.is_over(limit):
                        jumps.append(jump)
        return jumps

    def totals(self) -> list[Jump]:
        totals = []
        for figure, rows in self._comparable.items():
            if rows:
                total_before = fsum([before for _, before, _ in rows])
                total_after = fsum([after for _, _, after in rows])
                totals.append(Jump("", figure, total_before, total_after))
        return totals

    @cached_property
    def _comparable(self) -> dict[str, list[tuple[object, float, float]]]:
        """For each figure, the label and both values of every pair whose verdict held and that has both."""
        found: dict[str, list[tuple[object, float, float]]] = {}
        for figure in FIGURES:
            found[figure] = []
            rows = zip(self.labels, self.held, self.usage_before[figure], self.usage_after[figure], strict=True)
            for label, held, before, after in rows:
                if held and before is not None and after is not None:
                    found[figure].append((label, before, after))
        return found


class Tested(ABC):
    """Whether the difference between two runs could be noise."""

    @cached_property
    @abstractmethod
    def counts(self) -> dict[Kind, int]: ...

    @cached_property
    def p_value(self) -> float:
        return paired_p_value(self.counts["regressed"], self.counts["fixed"])

    @property
    def could_be_noise(self) -> bool:
        return self.p_value >= SIGNIFICANCE

    @property
    def noise(self) -> str:
        """The paired test, in words."""
        worse = self.counts["regressed"]
        better = self.counts["fixed"]
        if not worse and not better:
            if unproven := self.counts["unproven_pass"]:
                return f"No case regressed. {counted(unproven, 'case')} went from fail to a pass that proves nothing."
            if self.counts["still_passing"] or self.counts["still_failing"]:
                return "No case went between pass and fail."
            return "No unchanged case passed or failed in both runs."
        p = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.3f}"
        reading = "could be noise" if self.could_be_noise else "is unlikely to be noise"
        return f"{worse:,} regressed and {better:,} fixed: the difference {reading} (exact paired test, {p})."


@dataclass(frozen=True)
class Comparison(Tested):
    """A comparison that names every case, for reports and the API."""

    #: Variants too.
    changes: Sequence[ResultChange]
    jump_percent: float

    @cached_property
    def _columns(self) -> ChangeColumns:
        return ChangeColumns(
            labels=[change.id for change in self.changes],
            kinds=[change.kind for change in self.changes],
            held=[change.held for change in self.changes],
            is_variant=[bool(change.parent) for change in self.changes],
            usage_before=usage_columns([change.before for change in self.changes]),
            usage_after=usage_columns([change.after for change in self.changes]),
        )

    def of(self, kind: Kind) -> list[ResultChange]:
        """The changes of one kind. A variant counts only through its case."""
        return [change for change in self.changes if change.kind == kind and not change.parent]

    @cached_property
    def counts(self) -> dict[Kind, int]:
        return self._columns.counts()

    @property
    def variants(self) -> list[ResultChange]:
        return [change for change in self.changes if change.parent and change.kind != "still_passing"]

    @cached_property
    def jumps(self) -> list[Jump]:
        """The figures that rose by more than the limit, one case after another."""
        places = {change.id: at for at, change in enumerate(self.changes)}
        return sorted(self._columns.jumps(self.jump_percent), key=lambda jump: places[jump.id])

    @property
    def totals(self) -> list[Jump]:
        return self._columns.totals()

    def to_json(self) -> JsonObject:
        lists: JsonObject = {}
        for kind in HEADINGS:
            lists[kind] = [change.to_json() for change in self.of(kind)]
        return lists | {
            "counts": self.counts,
            "variants": [change.to_json() for change in self.variants],
            "jump_percent": self.jump_percent,
            "jumps": [jump.to_json() for jump in self.jumps],
            "totals": [total.to_json() for total in self.totals],
            "p_value": self.p_value,
            "could_be_noise": self.could_be_noise,
        }


def compare(
    before: Iterable[Summary], after: Iterable[Summary], jump_percent: float = DEFAULT_JUMP_PERCENT
) -> Comparison:
    """What happened to each result of the new run, in its order, and then to those that only the baseline has."""
    old, new = with_variants_noted(list(before)), with_variants_noted(list(after))
    changes = []
    for was, now in pair_up([summary.id for summary in old], [summary.id for summary in new]):
        baseline = None if was is None else old[was]
        if now is not None:
            changes.append(change_between(baseline, new[now]))
        elif baseline:
            changes.append(ResultChange(baseline.id, "removed", baseline, None, parent=baseline.parent))
    return Comparison(changes, jump_percent)


def pair_up(before: Sequence[str], after: Sequence[str]) -> list[Pair]:
    """Match two runs' results by key: first each of the new run's, then those that only the baseline has."""
    unpaired = {key: at for at, key in enumerate(before)}
    pairs: list[Pair] = []
    for at, key in enumerate(after):
        pairs.append((unpaired.pop(key, None), at))
    for at in unpaired.values():
        pairs.append((at, None))
    return pairs


def usage_columns(summaries: Sequence[Summary | None]) -> dict[str, list[float | None]]:
    """For each figure, its value in each summary, or None where there is none."""
    columns = {}
    for figure in FIGURES:
        columns[figure] = [summary.usage.get(figure) if summary else None for summary in summaries]
    return columns


def change_between(old: Summary | None, new: Summary) -> ResultChange:
    """What happened to one case. Its verdicts are compared only if it was the same test in both runs."""
    if old is None:
        return ResultChange(new.id, "added", None, new, parent=new.parent)
    moved = what_moved(old, new)
    decided_by_variants = old.overall != old.verdict or new.overall != new.verdict
    if not moved and decided_by_variants and old.variants.digest != new.variants.digest:
        moved = ("variants",)
    kind = "changed" if moved else _verdict_change(old.overall, new.overall)
    if kind == "fixed" and _proves_nothing(old, new):
        kind = "unproven_pass"
    return ResultChange(new.id, kind, old, new, moved, new.parent)


def _proves_nothing(old: Summary, new: Summary) -> bool:
    """Whether an outage would also pass what had failed: the case itself, or else its variants."""
    return new.passes_an_outage if old.verdict == "fail" else new.variants.passes_an_outage


def _verdict_change(before: str, after: str) -> Kind:
    if before in ("pass", "fail"):
        return _MOVES.get((before, after), "became_undecided")
    return _FROM_UNDECIDED.get(after, "still_undecided")


def what_moved(old: Summary, new: Summary) -> tuple[str, ...]:
    """Which of "case", "fixtures" and "judge" differ. Where a report has no hashes, the version has to tell."""
    moved = []
    if old.digests and new.digests:
        is_rule = str(new.digests.get("fixtures")).startswith(RULES_CASES)
        names = {"case": "rule", "fixtures": "set of cases"} if is_rule else {}
        for part in ("case", "fixtures"):
            if old.digests.get(part) != new.digests.get(part):
                moved.append(names.get(part, part))
    elif old.version != new.version:
        moved.append("case")
    if _judges_differ(old, new):
        moved.append("judge")
    return tuple(moved)


def _judges_differ(old: Summary, new: Summary) -> bool:
    """Whether both were judged, and differently. A judge or settings that a run does not name are no difference."""
    if not old.judge or not new.judge:
        return False
    if old.judge != new.judge:
        return True
    return bool(old.judge_settings and new.judge_settings) and old.judge_settings != new.judge_settings


def paired_p_value(worse: int, better: int) -> float:
    """McNemar's exact test, two-sided: how often a fair coin would split the cases that moved this unevenly."""
    moved = worse + better
    tail = 0
    ways = 1
    for k in range(min(worse, better) + 1):
        tail += ways
        # Each binomial coefficient comes from the last, which is far quicker than math.comb for each.
        ways = ways * (moved - k) // (k + 1)
    return min(1.0, 2 * tail / (1 << moved))


def count_jumped(jumps: Iterable[Jump]) -> int:
    """How many cases and variants jumped, in however many figures each."""
    return len({jump.id for jump in jumps})


def since_baseline(comparison: Comparison) -> dict[str, int]:
    """The counts that a run keeps of its comparison with its baseline."""
    counts = {str(kind): count for kind, count in comparison.counts.items()}
    return counts | {"jumps": count_jumped(comparison.jumps)}


def with_jumps(decision: GateDecision, comparison: Comparison) -> GateDecision:
    """The decision when a jump in a blocking case fails the gate. Otherwise the same object."""
    jumps = [jump for jump in comparison.jumps if jump.id in decision.blocking]
    if not jumps:
        return decision
    cases = counted(count_jumped(jumps), "blocking case")
    listed = "; ".join(f"{jump.id}, {jump.sentence}" for jump in jumps[:_JUMPS_NAMED])
    if len(jumps) > _JUMPS_NAMED:
        listed += "; and more"
    reasons = [f"{cases} took over {comparison.jump_percent:g}% more than in the baseline: {listed}."]
    if decision.gate != "green":
        reasons += decision.reasons
    return replace(decision, gate="red", reasons=reasons)
