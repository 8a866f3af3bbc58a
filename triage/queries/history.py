"""Where in a case's history it broke."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from triage.core.results.comparison import what_moved
from triage.core.values import JsonObject
from triage.models.cases import Case
from triage.models.runs import Result
from triage.queries.runs import case_history

_MOST_AGENTS = 5


class _Row(NamedTuple):
    pk: int
    agent: int
    verdict: str


@dataclass(frozen=True)
class Break:
    """One agent's latest stretch of failures."""

    first_failure: Result
    #: The pass before it: on this agent if there was one, or else on any.
    last_pass: Result | None
    fixed_in: Result | None
    #: In place of `fixed_in`, a pass that ended the stretch and that an outage would also get.
    unproven_pass: Result | None = None

    @property
    def moved(self) -> tuple[str, ...]:
        """If anything did, the agent may not be what broke."""
        if self.last_pass is None:
            return ()
        return what_moved(*(one.summarised(one.run.judge_label) for one in (self.last_pass, self.first_failure)))

    def to_json(self) -> JsonObject:
        return {
            "agent": self.first_failure.run.agent_label,
            "run": self.first_failure.run_id,
            "last_passed_in": self.last_pass.run_id if self.last_pass else None,
            "fixed_in": self.fixed_in.run_id if self.fixed_in else None,
            "unproven_pass_in": self.unproven_pass.run_id if self.unproven_pass else None,
            "moved": list(self.moved),
        }


def breaks_of(case: Case) -> list[Break]:
    """For the agents on which it failed most recently."""
    history = case_history(case)
    rows = [
        _Row(*row) for row in history.filter(verdict__in=("pass", "fail")).values_list("pk", "run__agent", "verdict")
    ]
    agents = list(dict.fromkeys(row.agent for row in rows if row.verdict == "fail"))[:_MOST_AGENTS]
    marks = [_marks(rows, agent) for agent in agents]
    results = history.in_bulk([pk for three in marks for pk in three])
    return [_break(results[first], results.get(before), results.get(after)) for first, before, after in marks]


def _break(first_failure: Result, last_pass: Result | None, next_pass: Result | None) -> Break:
    if next_pass and next_pass.passes_an_outage:
        return Break(first_failure, last_pass, fixed_in=None, unproven_pass=next_pass)
    return Break(first_failure, last_pass, fixed_in=next_pass)


def _marks(rows: Sequence[_Row], agent: int) -> tuple[int, int, int]:
    """The row ids of a `Break`, with 0 for none."""
    failures, passes = ([r.pk for r in rows if (r.agent, r.verdict) == (agent, kind)] for kind in ("fail", "pass"))
    latest = max(failures)
    before = max((pk for pk in passes if pk < latest), default=0)
    first = min(pk for pk in failures if pk > before)
    before = before or max((row.pk for row in rows if row.verdict == "pass" and row.pk < first), default=0)
    return first, before, min((pk for pk in passes if pk > latest), default=0)
