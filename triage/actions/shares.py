"""Sharing a run among workers, and an agent's slots among runs.

A run has one `play_run` job, and a `join_run` job for each further worker. Each holds a `Share`. Nothing is dealt for
good: a trial is free whenever it has no stored result and is in no live share's hand.

Locks are taken in the order job, run, agent.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet, Sum
from django.utils import timezone

from triage.actions.jobs import LEASE, Lease, enqueue, hold
from triage.actions.locks import lock
from triage.core.connections.slots import Demand, Urgency, allowance
from triage.models.agents import Agent
from triage.models.jobs import JOIN_RUN, PLAY_RUN, Job
from triage.models.runs import Run
from triage.models.shares import Share
from triage.queries.shares import TrialId, has_a_fixed_address, live_shares, unplayed

#: On one worker. Each has a port for its fixtures, and two connections to the database.
MOST_SHARES = 16


@dataclass(frozen=True)
class Dealt:
    #: How many trials the share may have going.
    slots: int = 0
    trials: Sequence[TrialId] = ()
    #: Some are left that nobody holds.
    has_more: bool = False
    is_cancelled: bool = False


@transaction.atomic
def take_share(lease: Lease, worker: str, agent: Agent, run: Run | None) -> Share | None:
    """None if this worker has no room, or has a share of the run already."""
    hold(lease)
    if run:
        lock(run)
    Share.objects.filter(job=lease.job_id).delete()
    urgency = run.urgency if run else Urgency.TRY
    mine = list(live_shares().filter(worker=worker))
    most = MOST_SHARES if 0 in settings.TOOLS_PORTS else min(MOST_SHARES, len(settings.TOOLS_PORTS))
    if not urgency.is_quick:
        most -= most // 4
    if len(mine) >= most or (run and any(share.run_id == run.pk for share in mine)):
        return None
    share = Share(job_id=lease.job_id, agent=agent, run=run, worker=worker, urgency=urgency)
    if not _room(share):
        return None
    share.until = timezone.now() + LEASE
    share.save()
    return share


def _room(share: Share) -> int:
    """How many more trials its worker can hold. Two shares may both see the same room, and then both give way."""
    most: int = settings.WORKER_TRIALS
    if Urgency(share.urgency).is_quick:
        return most
    beside = live_shares().filter(worker=share.worker, urgency__gte=Urgency.FEW).exclude(job=share.job_id)
    return max(0, most - (beside.aggregate(held=Sum("slots_held"))["held"] or 0))


@transaction.atomic
def take_slot(lease: Lease, share: Share, held_for: float) -> bool:
    """For a test of a connection, which says how many seconds it may take, and writes nothing meanwhile."""
    hold(lease)
    share.slots_wanted = 1
    share.slots_held = _allowance(share, lock(Agent(pk=share.agent_id)).concurrency)
    share.until = timezone.now() + LEASE + timedelta(seconds=held_for * share.slots_held)
    share.save()
    return bool(share.slots_held)


def _allowance(share: Share, limit: int) -> int:
    """The agent's row must be locked."""
    others = live_shares().filter(agent=share.agent_id).exclude(pk=share.pk).defer("hand")
    return allowance(_demand(share), [_demand(other) for other in others], limit)


def _demand(share: Share) -> Demand:
    return Demand(share.urgency, share.run_id or 0, share.pk, share.slots_wanted, share.slots_held)


@transaction.atomic
def deal(lease: Lease, share: Share, run: Run, *, holding: Sequence[TrialId], playing: int, spare: int) -> Dealt:
    """Slots for a share, and trials to fill them.

    `holding` are its trials that are not stored yet, and `playing` is the most of them that can be at the agent before
    it acts on the answer. It gets `spare` trials more than it has slots, so that no slot waits for the database.
    """
    hold(lease)
    is_cancelled = not lock(Run(pk=run.pk)).is_active
    limit = lock(Agent(pk=run.agent_id)).concurrency
    one_at_a_time = run.stops_at_failure or (has_a_fixed_address(run.agent) and not run.agent.shape.mcp_by_header)
    room = 1 if one_at_a_time else min(limit, _room(share))
    spare = 0 if run.stops_at_failure else spare

    siblings = list(live_shares().filter(run=run).exclude(pk=share.pk))
    taken = {(result_id, number) for one in siblings for result_id, number in one.hand} | set(holding)
    free = [] if is_cancelled else unplayed(run, taken, 4 * limit + spare + 1)
    share.slots_wanted = 0 if is_cancelled else min(room, len(holding) + len(free))
    slots = _allowance(share, limit)
    count = max(0, slots + spare - len(holding)) if slots else 0
    share.hand, share.slots_held = [*holding, *free[:count]], max(slots, playing)
    share.until = timezone.now() + LEASE
    share.save()

    left = len(free[count:])
    needs_help = left and (room < limit or left > 2 * limit)
    if needs_help and slots and len(siblings) + 1 < limit and _can_be_split(run):
        _invite_a_worker(run)
    return Dealt(slots, free[:count], bool(left), is_cancelled)


def _can_be_split(run: Run) -> bool:
    return not run.urgency.is_quick and not run.agent.is_canned and not has_a_fixed_address(run.agent)


def _jobs_of(run: Run) -> QuerySet[Job]:
    return Job.objects.filter(name__in=(PLAY_RUN, JOIN_RUN), subject=run.pk)


def _invite_a_worker(run: Run) -> None:
    """One invitation stays open while the run lasts, for a worker that starts later."""
    if not _jobs_of(run).filter(share=None).exists():
        enqueue(JOIN_RUN, run.pk)


@transaction.atomic
def leave_run(lease: Lease, run: Run, *, giving_up: bool = False) -> bool:
    """False if a trial has come free meanwhile, which nobody else might be left to play."""
    hold(lease)
    is_active = lock(Run(pk=run.pk)).is_active
    siblings = live_shares().filter(run=run).exclude(job=lease.job_id)
    taken = {(result_id, number) for one in siblings for result_id, number in one.hand}
    if is_active and not giving_up and unplayed(run, taken, 1):
        return False
    Share.objects.filter(job=lease.job_id).delete()
    if not siblings.exists():
        idle = _jobs_of(run).filter(Q(lease_token="") | Q(lease_until__lt=timezone.now()))
        Job.objects.filter(pk__in=list(idle.select_for_update(skip_locked=True).values_list("pk", flat=True))).delete()
    return True
