"""Sharing out an agent's slots. A slot is one trial going on at the agent, and its limit is how many it has."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

_MOST_IN_A_TRY, _MOST_IN_A_FEW = 5, 30


class Urgency(enum.IntEnum):
    """The lowest gets an agent's free slots first. Of each kind, an agent has one run going at a time."""

    TRY = 0
    ADMISSION = 1
    FEW = 2
    SUITE = 3

    @property
    def is_quick(self) -> bool:
        """It takes so little of a worker that room is kept for it."""
        return self < Urgency.FEW


def urgency_of(trials: int, *, one_at_a_time: bool) -> Urgency:
    if one_at_a_time:
        return Urgency.ADMISSION
    if trials <= _MOST_IN_A_TRY:
        return Urgency.TRY
    return Urgency.FEW if trials <= _MOST_IN_A_FEW else Urgency.SUITE


@dataclass(frozen=True, order=True)
class Demand:
    """What one worker's share of a run asks of the agent, and what it has."""

    urgency: int
    run: int
    share: int
    wanted: int
    held: int


def allowance(mine: Demand, others: Sequence[Demand], limit: int) -> int:
    """How many trials a share may have going.

    It may be fewer than it has: then it starts none until enough have ended. It never takes a slot that another
    share still holds, so the limit holds while slots change hands.
    """
    free, due = limit, 0
    for _, of_one_run in groupby(sorted([mine, *others]), key=lambda demand: (demand.urgency, demand.run)):
        # The smallest first, so that what it leaves is split among the rest.
        waiting = sorted(of_one_run, key=lambda demand: -demand.wanted)
        while waiting:
            even_part = -(-free // len(waiting))
            demand = waiting.pop()
            given = min(demand.wanted, even_part)
            free -= given
            if demand is mine:
                due = given
    return max(0, min(due, limit - sum(other.held for other in others)))
