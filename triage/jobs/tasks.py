"""The Celery tasks: a worker's `work` and `play`, and beat's `tick`."""

import logging
import threading
import time

from celery import shared_task
from django.db import close_old_connections, connection

from triage.actions.jobs import sweep
from triage.jobs import (
    erasure,
    first_set,
    heartbeats,
    house_rules,
    operations,
    otlp,
    people,
    probes,
    publishing,
    pulls,
    reminders,
    rounds,
    rule_suggestions,
    runs,
    session_imports,
    set_health,
    step_suggestions,
    suites,
)
from triage.jobs.leases import do_job
from triage.jobs.registry import DUTIES, Duty, every

logger = logging.getLogger(__name__)

#: Importing a module registers its `@job` and `@every` functions. A worker knows only those of these modules.
JOB_MODULES = (
    erasure,
    first_set,
    heartbeats,
    house_rules,
    operations,
    otlp,
    people,
    probes,
    publishing,
    pulls,
    reminders,
    rounds,
    rule_suggestions,
    runs,
    session_imports,
    set_health,
    step_suggestions,
    suites,
)

every(0)(sweep)

_PLAYING, _SECONDS_TO_STOP = "playing", 10
_last_done: dict[Duty, float] = {}


@shared_task(name="triage.work")
def work(job_id: int) -> None:
    try:
        do_job(job_id)
    finally:
        connection.close()


@shared_task(name="triage.play")
def play(job_id: int, refusals: int = 0) -> None:
    """A run mostly waits on its agent, and may do so for hours. On a thread of its own it keeps no other job waiting.

    `actions.shares` limits how many one worker has.
    """
    threading.Thread(target=_play, args=(job_id, refusals), name=_PLAYING, daemon=True).start()


def _play(job_id: int, refusals: int) -> None:
    try:
        do_job(job_id, refusals)
    except Exception:
        logger.exception("Job %s could not be taken up", job_id)
    finally:
        connection.close()


def wait_for_runs() -> None:
    """Once `stopping` is set, each saves what it has and hands its job back."""
    for thread in threading.enumerate():
        if thread.name == _PLAYING:
            thread.join(_SECONDS_TO_STOP)


@shared_task(name="triage.tick")
def tick() -> None:
    for duty, seconds in DUTIES.items():
        if duty not in _last_done or time.monotonic() - _last_done[duty] >= seconds:
            _last_done[duty] = time.monotonic()
            try:
                close_old_connections()
                duty()
            except Exception:
                logger.exception("The clock could not do %s", duty.__name__)
