"""A Celery worker and beat as threads of this process, for running with no Redis."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from celery.beat import Service
from celery.worker import WorkController
from django.db import Error

from goldenapp.celery import app
from triage.jobs.heartbeats import beat_is_alive, keep_worker_alive
from triage.jobs.leases import stopping
from triage.jobs.tasks import wait_for_runs

THREADS = 8
_ALONE: dict[str, Any] = {"without_heartbeat": True, "without_mingle": True, "without_gossip": True}


@contextmanager
def embedded_worker() -> Iterator[None]:
    """On leaving, jobs hand their work back, to be taken up at the next start."""
    worker = WorkController(app=app, pool_cls="threads", concurrency=THREADS, prefetch_multiplier=0, **_ALONE)
    threading.Thread(target=worker.start, daemon=True).start()
    try:
        yield
    finally:
        stopping.set()
        worker.stop()
        wait_for_runs()


@contextmanager
def embedded_beat() -> Iterator[None]:
    """The clock, and the embedded worker's heartbeat."""
    with suppress(Error):
        beat_is_alive()  # its first tick is seconds away, and the first page would say that it is not running
    ended = threading.Event()
    threading.Thread(target=keep_worker_alive, args=(ended,), daemon=True).start()
    beat = Service(app, scheduler_cls=app.conf.beat_scheduler, max_interval=1)
    threading.Thread(target=beat.start, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        beat.stop()
