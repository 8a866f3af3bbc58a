"""Two runs compared, like with like: what moved, and whether it could be noise."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import fsum
from typing import Literal, TypeAlias

from triage.core.results.gate import GateDecision
from triage.core.results.summary import FIGURES, Summary
from triage.core.text import counted
from triage.core.values import JsonObject

Kind: TypeAlias = Literal[
    "regressed", "became_undecided", "now_failing", "fixed", "now_passing", "changed",
    "still_failing", "still_undecided", "added", "removed", "still_passing",
]  # fmt: skip

#: In the order in which they are shown.
HEADINGS: dict[Kind, str] = {
    "regressed": "Regressed",
    "became_undecided": "Became undecided",
    "now_failing": "Undecided before, failing now",
    "fixed": "Fixed",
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


@dataclass(frozen=True, slots=True)
class ResultChange:
    id: str
    kind: Kind
    before: Summary | None
    after: Summary | None
    #: For a changed case: "case", "fixtures" or "judge".
    moved: tuple[str, ...] = ()
    parent: str = ""

    def to_json(self) -> JsonObject:
        sides = {"before": self.before, "after": self.after}
        verdicts = {name: side.verdict if side else None for name, side in sides.items()}
        extra = {key: value for key, value in (("moved", list(self.moved)), ("parent", self.parent)) if value}
        return {"id": self.id, "change": self.kind} | verdicts | extra


@dataclass(frozen=True, slots=True)
class Jump:
    """A figure in both runs: one case's mean for a trial or, with no id, the sum of those."""

    id: str
    figure: str
    before: float
    after: float

    @property
    def percent(self) -> float | None:
        """None for a rise from nothing."""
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
        digits = f"{value:,.{6 if self.figure == 'cost_usd' else 1}f}".rstrip("0").rstrip(".")
        return f"${digits}" if self.figure == "cost_usd" else digits

    def to_json(self) -> JsonObject:
        figures = {"figure": self.figure, "before": self.before, "after": self.after, "percent": self.percent}
        return ({"id": self.id} if self.id else {}) | figures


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
        worse, better = self.counts["regressed"], self.counts["fixed"]
        if not worse + better:
            paired = self.counts["still_passing"] + self.counts["still_failing"]
            return (
                "No case went between pass and fail." if paired else "No unchanged case passed or failed in both runs."
            )
        p = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.3f}"
        reading = "could be noise" if self.could_be_noise else "is unlikely to be noise"
        return f"{worse:,} regressed and {better:,} fixed: the difference {reading} (exact paired test, {p})."


@dataclass(frozen=True)
class Comparison(Tested):
    #: Variants too.
    changes: Sequence[ResultChange]
    jump_percent: float

    def of(self, kind: Kind) -> list[ResultChange]:
        """Variants stay out, as they do of the score."""
        return [change for change in self.changes if change.kind == kind and not change.parent]

    @cached_property
    def counts(self) -> dict[Kind, int]:
        return dict.fromkeys(HEADINGS, 0) | Counter([change.kind for change in self.changes if not change.parent])

    @property
    def variants(self) -> list[ResultChange]:
        return [change for change in self.changes if change.parent and change.kind != "still_passing"]

    @cached_property
    def _usages(self) -> list[tuple[str, Mapping[str, float], Mapping[str, float]]]:
        held = (change for change in self.changes if change.kind in HELD)
        return [(one.id, one.before.usage, one.after.usage) for one in held if one.before and one.after]

    @cached_property
    def jumps(self) -> list[Jump]:
        rises = (
            Jump(case_id, name, old[name], new[name])
            for case_id, old, new in self._usages
            if old != new
            for name in FIGURES
            if name in old and name in new and new[name] > old[name]
        )
        return [rise for rise in rises if rise.is_over(self.jump_percent)]

    @property
    def totals(self) -> list[Jump]:
        return [
            Jump("", name, *map(fsum, zip(*pairs, strict=True)))
            for name in FIGURES
            if (pairs := [(old[name], new[name]) for _, old, new in self._usages if name in old and name in new])
        ]

    def to_json(self) -> JsonObject:
        lists: JsonObject = {kind: [change.to_json() for change in self.of(kind)] for kind in HEADINGS}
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
    old = {summary.id: summary for summary in before}
    changes = [change_between(old.pop(new.id, None), new) for new in after]
    gone = [ResultChange(one.id, "removed", one, None, parent=one.parent) for one in old.values()]
    return Comparison(changes + gone, jump_percent)


def change_between(old: Summary | None, new: Summary) -> ResultChange:
    if old is None:
        return ResultChange(new.id, "added", None, new, parent=new.parent)
    moved = what_moved(old, new)
    return ResultChange(new.id, "changed" if moved else _kind(old.verdict, new.verdict), old, new, moved, new.parent)


def _kind(before: str, after: str) -> Kind:
    if before in ("pass", "fail"):
        return _MOVES.get((before, after), "became_undecided")
    return _FROM_UNDECIDED.get(after, "still_undecided")


def what_moved(old: Summary, new: Summary) -> tuple[str, ...]:
    if old.digests and new.digests:
        moved = [part for part in ("case", "fixtures") if old.digests.get(part) != new.digests.get(part)]
    else:
        moved = ["case"] if old.version != new.version else []
    settings_differ = old.judge_settings and new.judge_settings and old.judge_settings != new.judge_settings
    if old.judge and new.judge and (old.judge != new.judge or settings_differ):
        moved.append("judge")
    return tuple(moved)


def paired_p_value(worse: int, better: int) -> float:
    """McNemar's exact test, two-sided: how often a fair coin would split the cases that moved this unevenly."""
    moved, ways, tail = worse + better, 1, 0
    for k in range(min(worse, better) + 1):
        tail, ways = tail + ways, ways * (moved - k) // (k + 1)
    return min(1.0, 2 * tail / (1 << moved))


def with_jumps(decision: GateDecision, comparison: Comparison) -> GateDecision:
    """The decision when a jump in a blocking case fails the gate. Otherwise the same object."""
    jumps = [jump for jump in comparison.jumps if jump.id in decision.blocking]
    if not jumps:
        return decision
    cases = counted(len({jump.id for jump in jumps}), "blocking case")
    listed = "; ".join(f"{jump.id}, {jump.sentence}" for jump in jumps[:5]) + ("; and more" if jumps[5:] else "")
    reason = f"{cases} took over {comparison.jump_percent:g}% more than in the baseline: {listed}."
    return replace(decision, gate="red", reasons=[reason, *(decision.reasons if decision.gate != "green" else ())])
