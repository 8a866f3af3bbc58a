"""The job table. The database is the truth, and the broker only wakes workers.

A message may be lost or come twice. A worker claims a job by a conditional UPDATE, under a lease that
it renews; the sweep sends again whatever has no live lease.
"""

import logging
import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from celery import current_app
from django.db import IntegrityError, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from triage.models.jobs import RUN_JOBS, Job
from triage.queries.outages import redis_failed

LEASE = timedelta(seconds=15)
RESEND_AFTER = timedelta(seconds=5)
#: While a queue holds messages, the job's own is most likely among them.
_RESEND_TO_A_BUSY_QUEUE_AFTER = timedelta(minutes=10)
#: The broker hands messages to idle workers in turn, so a job that is sent again reaches the next.
_MOST_REFUSALS = 4
RUNS_QUEUE, DEFAULT_QUEUE = "runs", "celery"

logger = logging.getLogger(__name__)


class LeaseLost(Exception):
    """Another worker may have the job now, so this one must write nothing more."""


@dataclass(frozen=True)
class Lease:
    job_id: int
    token: str
    name: str
    subject: int
    lane: str
    #: Counts from 1, and from 1 again whenever the job makes progress.
    attempt: int


def enqueue(name: str, subject: int, *, lane: str = "", delay: timedelta = timedelta()) -> None:
    """Call it inside the transaction that makes the work, so that both are kept or neither."""
    job = Job.objects.create(name=name, subject=subject, lane=lane, not_before=timezone.now() + delay)
    if not delay:
        transaction.on_commit(lambda: _wake(job.pk, name))


def _wake(job_id: int, name: str, refusals: int = 0) -> bool:
    if redis_failed:
        return False
    try:
        if name in RUN_JOBS:
            current_app.send_task("triage.play", args=[job_id, refusals], queue=RUNS_QUEUE)
        else:
            current_app.send_task("triage.work", args=[job_id], queue=DEFAULT_QUEUE)
    except Exception as error:  # whatever ails the broker, the job is safe in its table
        logger.warning("Job %s waits for the broker: %s", job_id, error)
        redis_failed.note()
        return False
    return True


def _claimable() -> QuerySet[Job]:
    now = timezone.now()
    return Job.objects.filter(Q(lease_token="") | Q(lease_until__lt=now), not_before__lte=now)


def claim(job_id: int) -> Lease | None:
    """None if the job is done, is held by another worker, or must wait for its lane."""
    token, now = secrets.token_hex(16), timezone.now()
    if (job := _claimable().filter(pk=job_id).first()) is None:
        return None
    if job.lane:
        Job.objects.filter(lane=job.lane, lease_until__lt=now).update(lease_token="", lease_until=None)
    try:
        with transaction.atomic():
            unchanged = _claimable().filter(pk=job_id, attempts=job.attempts)
            won = unchanged.update(lease_token=token, lease_until=timezone.now() + LEASE, attempts=F("attempts") + 1)
    except IntegrityError:
        return None
    return Lease(job.pk, token, job.name, job.subject, job.lane, job.attempts + 1) if won else None


def _held(lease: Lease) -> QuerySet[Job]:
    return Job.objects.filter(pk=lease.job_id, lease_token=lease.token)


def hold(lease: Lease, *, progressed: bool = False) -> None:
    """Renew the lease, or raise. Inside a transaction it also keeps any other worker from claiming the job."""
    changes = {"attempts": 1} if progressed else {}
    if not _held(lease).update(lease_until=timezone.now() + LEASE, **changes):
        raise LeaseLost


def complete(lease: Lease) -> None:
    _held(lease).delete()
    if lease.lane and (following := _claimable().filter(lane=lease.lane).order_by("id").first()):
        _wake(following.pk, following.name)


def hand_back(lease: Lease, *, delay: timedelta = timedelta(), counts: bool = True) -> None:
    """Leave the job for a later attempt. A worker that is only shutting down does not use one up."""
    attempts = F("attempts") - (0 if counts else 1)
    _held(lease).update(lease_token="", lease_until=None, not_before=timezone.now() + delay, attempts=attempts)


def pass_on(lease: Lease, refusals: int) -> None:
    """Offer the job to the next worker. After a few refusals, the sweep does so."""
    _held(lease).update(lease_token="", lease_until=None, attempts=F("attempts") - 1, sent_at=timezone.now())
    if refusals < _MOST_REFUSALS:
        _wake(lease.job_id, lease.name, refusals)


def sweep() -> None:
    """Send again the jobs that are due and have no live lease, without piling up copies. Safe to repeat."""
    now = timezone.now()
    busy = Job.objects.filter(lease_until__gte=now).exclude(lane="").values("lane")
    due = _claimable().filter(sent_at__lt=now - RESEND_AFTER).exclude(lane__in=busy)
    if redis_failed or not due.exists():
        return
    for queue, its_jobs in ((RUNS_QUEUE, Q(name__in=RUN_JOBS)), (DEFAULT_QUEUE, ~Q(name__in=RUN_JOBS))):
        if not _is_empty(queue):
            due = due.exclude(its_jobs, sent_at__gte=now - _RESEND_TO_A_BUSY_QUEUE_AFTER)
    with transaction.atomic():
        # A frozen worker may have its job's row locked, and the clock must not wait for that.
        jobs = list(due.select_for_update(skip_locked=True).order_by("id").values_list("id", "name")[:500])
        Job.objects.filter(pk__in=[job_id for job_id, _ in jobs]).update(sent_at=now)
    for job_id, name in jobs:
        _wake(job_id, name)


def _is_empty(queue: str) -> bool:
    if redis_failed:
        return False
    try:
        with current_app.connection_for_write() as broker:
            channel: Any = broker.default_channel
            return not channel.queue_declare(queue).message_count
    except Exception as error:  # as in `_wake`
        logger.warning("The sweep waits for the broker: %s", error)
        redis_failed.note()
        return False
