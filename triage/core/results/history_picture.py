"""Where each thing goes in the picture of a case's history: a lane an agent, and a column a moment.

Columns are in order of time, not to its scale, so that a busy hour and a quiet month are both legible. Widths are the
least that keep any two labels apart, in pixels. A page may stretch them, so positions are percentages.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from triage.core.results.families import WORST_FIRST
from triage.core.text import shorten

#: With more trials than this, a run shows a count for each verdict.
MOST_TRIALS_DRAWN = 5
_COLUMN, _COUNTED_COLUMN, _LETTER, _DATE = 28, 44, 7, 52
#: A picture is stretched to at least this, which fits a phone.
_NARROWEST = 320
_FIRST_TRIAL, _TRIAL = 52, 12
#: Runs that start this close together, as a suite's do, share a column.
_SAME_MOMENT = timedelta(seconds=30)


@dataclass(frozen=True)
class Point:
    """One run's result."""

    run: int
    at: datetime
    agent: int
    #: Its name and version then.
    agent_label: str
    verdict: str
    trials: Sequence[str]
    #: The agent's version, if this is the first result on it. Blank otherwise.
    new_version: str = ""
    #: Whether the agent has changed since its result before this, and what else has, as `what_moved` says it.
    agent_changed: bool = False
    moved: tuple[str, ...] = ()
    #: Why the result proves less than it seems to, if it does.
    caveat: str = ""
    agent_name: str = ""

    @property
    def version_label(self) -> str:
        return shorten(self.new_version, 14)

    @property
    def moved_label(self) -> str:
        return " + ".join(self.moved)

    @property
    def counts(self) -> list[tuple[str, int]]:
        counts = Counter(self.trials)
        return [(verdict, counts[verdict]) for verdict in WORST_FIRST if counts[verdict]]

    @property
    def signs(self) -> list[tuple[int, str, int]]:
        """Down the lane: each trial's height and verdict, with a count where one sign stands for several."""
        shown = self.counts if len(self.trials) > MOST_TRIALS_DRAWN else [(verdict, 0) for verdict in self.trials]
        return [(_FIRST_TRIAL + row * _TRIAL, verdict, count) for row, (verdict, count) in enumerate(shown)]

    @property
    def half_width(self) -> int:
        return (_COUNTED_COLUMN if len(self.trials) > MOST_TRIALS_DRAWN else _COLUMN) // 2


@dataclass
class Lane:
    #: Each with its position, oldest first.
    points: list[tuple[float, Point]] = field(default_factory=list)

    @property
    def newest(self) -> Point:
        return self.points[-1][1]

    @property
    def height(self) -> int:
        rows = max(len(point.signs) for _, point in self.points)
        has_marks = any(point.moved for _, point in self.points)
        return _FIRST_TRIAL + rows * _TRIAL + (14 if has_marks else 0)


@dataclass(frozen=True)
class Picture:
    width: int
    lanes: list[Lane]
    dates: list[tuple[float, str]]

    @property
    def has_caveat(self) -> bool:
        return any(point.caveat for lane in self.lanes for _, point in lane.points)


def draw(points: Sequence[Point], top_agent: int | None = None) -> Picture:
    """`points` are oldest first. Below the lane of `top_agent`, the agent that ran last comes first."""
    placed: list[tuple[int, list[Point]]] = []
    #: By agent and row of labels, where its last label ends.
    ends: dict[tuple[int, int], int] = {}
    edge = 12
    for column in _columns(points):
        half = max(point.half_width for point in column)
        labels = {}
        for point in column:
            for row, text in enumerate((point.version_label, point.moved_label)):
                if text:
                    labels[point.agent, row] = len(text) * _LETTER + 12
        left = max([edge, *(ends.get(place, 0) for place in labels)])
        for place, length in labels.items():
            ends[place] = left + length
        placed.append((left + half, column))
        edge = left + 2 * half
    width = max([edge + 12, *ends.values()])

    lanes: dict[int, Lane] = {}
    for x, column in placed:
        for point in column:
            lanes.setdefault(point.agent, Lane()).points.append((_percent(x, width), point))
    in_order = sorted(lanes.values(), key=lambda lane: (lane.newest.agent != top_agent, -lane.newest.run))
    moments = [(_percent(x, width), column[0].at) for x, column in placed]
    width = max(width, _NARROWEST)
    return Picture(width, in_order, _dates(moments, apart=_percent(_DATE, width)))


def _columns(points: Sequence[Point]) -> list[list[Point]]:
    columns: list[list[Point]] = []
    for point in points:
        last = columns[-1] if columns else []
        if last and abs(point.at - last[0].at) <= _SAME_MOMENT and all(one.agent != point.agent for one in last):
            last.append(point)
        else:
            columns.append([point])
    return columns


def _dates(moments: Sequence[tuple[float, datetime]], apart: float) -> list[tuple[float, str]]:
    """As many as fit, counting back from the newest. A day is named once, and its later runs go by their time."""
    spaced: list[tuple[float, datetime]] = []
    for x, at in reversed(moments):
        if not spaced or spaced[-1][0] - x >= apart:
            spaced.append((x, at))
    dates = []
    day_before = None
    for x, at in reversed(spaced):
        dates.append((x, f"{at:%H:%M}" if at.date() == day_before else f"{at.day} {at:%b}"))
        day_before = at.date()
    return dates


def _percent(x: int, width: int) -> float:
    return round(100 * x / width, 3)
