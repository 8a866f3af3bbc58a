"""Starting suites by the clock: once for each tick, never on top of their own runs, and once after any downtime."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.jobs import Lease, enqueue, hold
from triage.actions.plans import plan_suite
from triage.actions.runs import PreparedRun, prepare_run
from triage.actions.suites import store_suite_run
from triage.core.errors import Refusal
from triage.models.agents import Agent
from triage.models.runs import ACTIVE
from triage.models.suites import Suite
from triage.queries.suites import agents_of, not_by_itself


def take_ticks(now: datetime) -> None:
    for pk in list(Suite.objects.filter(next_run_at__lte=now).values_list("pk", flat=True)):
        take_tick(pk, now)


@transaction.atomic
def take_tick(pk: int, now: datetime) -> None:
    """The next tick is counted from now, so any number of missed ones come to one."""
    suite = Suite.objects.select_for_update(no_key=True).filter(pk=pk, next_run_at__lte=now).first()
    if suite is None or suite.schedule is None:
        return
    if not suite.is_due:
        enqueue("start_due_suite", pk)
    suite.next_run_at, suite.is_due = suite.schedule.next_after(now), True
    suite.save(update_fields=["next_run_at", "is_due"])


@dataclass
class _Tick:
    runs: list[PreparedRun] = field(default_factory=list)
    #: The reason for each run that is not to start.
    skipped: list[str] = field(default_factory=list)


def start_if_due(lease: Lease, *, failure: str = "") -> None:
    """With `failure`, the tick is given up and the suite says why. A suite that is edited meanwhile is read again."""
    while suite := Suite.objects.filter(pk=lease.subject, is_due=True).first():
        _end_tick(lease, suite.defined_at, _Tick(skipped=[failure]) if failure else _prepare(suite))


@transaction.atomic
def _end_tick(lease: Lease, defined_at: datetime, tick: _Tick) -> None:
    hold(lease)
    due = Suite.objects.filter(pk=lease.subject, is_due=True, defined_at=defined_at)
    if (suite := due.select_for_update(no_key=True).first()) is None:
        return
    suite.skipped = list(dict.fromkeys([*tick.skipped, *_start_runs(suite, tick.runs)]))
    suite.is_due, suite.ticked_at = False, timezone.now()
    suite.skips = suite.skips + 1 if suite.skipped else 0
    suite.save(update_fields=["skipped", "skips", "is_due", "ticked_at"])
    if suite.skipped:
        record(
            suite.project, "suite.skipped", suite.name, reasons=len(suite.skipped), suite=suite.pk, in_a_row=suite.skips
        )


def _prepare(suite: Suite) -> _Tick:
    obstacles = {agent: _obstacle(suite, agent) for agent in agents_of(suite)}
    tick = _Tick(skipped=list(filter(None, obstacles.values())) if obstacles else ["The suite has no agent left."])
    if ready := [agent for agent, obstacle in obstacles.items() if not obstacle]:
        try:
            plan = plan_suite(suite)
            for agent in ready:
                tick.runs.append(prepare_run(agent, plan, suite.trials))
        except Refusal as refusal:
            tick.skipped.append(str(refusal).splitlines()[0])
    return tick


def _start_runs(suite: Suite, runs: list[PreparedRun]) -> Iterator[str]:
    """Yields the reason for each run that it does not start after all."""
    agents = {agent.pk: agent for agent in agents_of(suite)}
    for prepared in runs:
        if (agent := agents.get(prepared.agent.pk)) is None:
            continue
        if obstacle := _obstacle(suite, agent):
            yield obstacle
            continue
        try:
            store_suite_run(None, suite, prepared)
        except Refusal as refusal:
            yield str(refusal)


def _obstacle(suite: Suite, agent: Agent) -> str:
    if going := suite.runs.filter(agent=agent, status__in=ACTIVE).first():
        return f"Run {going.pk} on {agent.name} was still going."
    return not_by_itself(suite, agent)
