"""Where in a case's history it broke."""

from dataclasses import dataclass

from django.db.models import QuerySet

from triage.core.comparison import what_moved
from triage.core.values import JsonObject
from triage.models.cases import Case
from triage.models.runs import Result
from triage.queries.runs import case_history

_MOST_AGENTS = 5


@dataclass(frozen=True)
class Break:
    """One agent's latest stretch of failures."""

    first_failure: Result
    #: The pass before it: on this agent if there was one, or else on any.
    last_pass: Result | None
    fixed_in: Result | None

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
            "moved": list(self.moved),
        }


def breaks_of(case: Case) -> list[Break]:
    """For the agents on which it failed most recently."""
    history = case_history(case)
    agents = dict.fromkeys(history.filter(verdict="fail").values_list("run__agent", flat=True)[:1000])
    return [_break(history, agent) for agent in list(agents)[:_MOST_AGENTS]]


def _break(history: QuerySet[Result], agent: int) -> Break:
    own = history.filter(run__agent=agent)
    failures, passes = own.filter(verdict="fail"), own.filter(verdict="pass")
    latest = failures[0]
    before = passes.filter(pk__lt=latest.pk).first()
    first = failures.filter(pk__gt=before.pk if before else 0).last() or latest
    before = before or history.filter(verdict="pass", pk__lt=first.pk).first()
    return Break(first, before, passes.filter(pk__gt=latest.pk).last())
