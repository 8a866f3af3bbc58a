"""The two Celery tasks: a worker's `work`, and beat's `tick`."""

import logging
import time

from celery import shared_task
from django.db import close_old_connections, connection

from triage.actions.jobs import sweep
from triage.jobs import (
    erasure,
    first_set,
    heartbeats,
    house_rules,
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

_last_done: dict[Duty, float] = {}


@shared_task(name="triage.work")
def work(job_id: int) -> None:
    try:
        do_job(job_id)
    finally:
        connection.close()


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
