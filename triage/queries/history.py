"""A case's history: what changed from run to run, and where it broke."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from triage.core.results.comparison import what_moved
from triage.core.results.history_picture import Point
from triage.core.values import JsonObject
from triage.models.cases import Case
from triage.models.runs import OVERALL, Result
from triage.queries.gate import agent_differs
from triage.queries.runs import agent_version, case_history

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
    #: Its very first failure on this agent, if that was in an earlier stretch.
    earliest_failure: Result | None = None

    @property
    def moved(self) -> tuple[str, ...]:
        """If anything did, the agent may not be what broke."""
        if self.last_pass is None:
            return ()
        return _moved_between(self.last_pass, self.first_failure)

    def to_json(self) -> JsonObject:
        return {
            "agent": self.first_failure.run.agent_label,
            "run": self.first_failure.run_id,
            "first_failed_in": (self.earliest_failure or self.first_failure).run_id,
            "last_passed_in": self.last_pass.run_id if self.last_pass else None,
            "fixed_in": self.fixed_in.run_id if self.fixed_in else None,
            "unproven_pass_in": self.unproven_pass.run_id if self.unproven_pass else None,
            "moved": list(self.moved),
        }


def _moved_between(before: Result, after: Result) -> tuple[str, ...]:
    return what_moved(before.summarised(before.run.judge_label), after.summarised(after.run.judge_label))


def points_of(results: Sequence[Result]) -> list[Point]:
    """For the picture, oldest first, from results that are newest first. Each is set against its agent's one before."""
    points = []
    last_on: dict[int, Result] = {}
    for result in reversed(results):
        run = result.run
        before = last_on.get(run.agent_id)
        last_on[run.agent_id] = result
        agent_changed = before is not None and agent_differs(before.run, run.agent_fingerprint, run.agent_label)
        new_version = ""
        if before is None:
            new_version = agent_version(run)
        elif agent_changed:
            version = agent_version(run)
            new_version = version if version and version != agent_version(before.run) else "edited"
        point = Point(
            run=run.pk,
            at=run.created_at,
            agent=run.agent_id,
            agent_label=run.agent_label,
            verdict=result.overall,
            trials=result.verdicts,
            new_version=new_version,
            agent_changed=agent_changed,
            moved=_moved_between(before, result) if before else (),
            caveat=_caveat(result),
            agent_name=run.agent_label.removesuffix(f" ({agent_version(run)})"),
        )
        points.append(point)
    return points


def _caveat(result: Result) -> str:
    if result.run.rerun_of_id:
        return "This was only a rerun of what had not passed."
    if result.passes_an_outage and result.overall == "pass":
        return "An outage would pass too."
    return ""


def breaks_of(case: Case) -> list[Break]:
    """For the agents on which it failed most recently."""
    history = case_history(case)
    # A rerun plays only what failed until it passes, so it neither starts a stretch nor ends one.
    decided = history.filter(run__rerun_of=None).annotate(ended=OVERALL).filter(ended__in=("pass", "fail"))
    rows = [_Row(*row) for row in decided.values_list("pk", "run__agent", "ended")]
    agents = list(dict.fromkeys(row.agent for row in rows if row.verdict == "fail"))[:_MOST_AGENTS]
    marks = [_marks(rows, agent) for agent in agents]
    results = history.in_bulk([pk for four in marks for pk in four])
    breaks = []
    for first, before, after, earliest in marks:
        next_pass = results.get(after)
        is_unproven = bool(next_pass and next_pass.passes_an_outage)
        stretch = Break(
            first_failure=results[first],
            last_pass=results.get(before),
            fixed_in=None if is_unproven else next_pass,
            unproven_pass=next_pass if is_unproven else None,
            earliest_failure=None if earliest == first else results[earliest],
        )
        breaks.append(stretch)
    return breaks


def _marks(rows: Sequence[_Row], agent: int) -> tuple[int, int, int, int]:
    """The rows of the stretch's first failure, the passes before and after it, and the very first failure; or 0."""
    failures, passes = ([r.pk for r in rows if (r.agent, r.verdict) == (agent, kind)] for kind in ("fail", "pass"))
    latest = max(failures)
    before = max((pk for pk in passes if pk < latest), default=0)
    first = min(pk for pk in failures if pk > before)
    before = before or max((row.pk for row in rows if row.verdict == "pass" and row.pk < first), default=0)
    return first, before, min((pk for pk in passes if pk > latest), default=0), min(failures)
