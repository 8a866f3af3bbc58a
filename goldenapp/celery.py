"""The Celery app: `celery -A goldenapp worker` and `celery -A goldenapp beat`."""

import os
import threading
from typing import Any

from celery import Celery, signals
from celery.beat import Scheduler

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "goldenapp.settings")

TICK_SECONDS = 3

app = Celery("goldenapp", include=["triage.jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.beat_schedule = {"tick": {"task": "triage.tick", "schedule": TICK_SECONDS}}
app.set_default()

_worker_ended = threading.Event()


def _keep_alive() -> None:
    from triage.jobs.heartbeats import keep_worker_alive

    keep_worker_alive(_worker_ended)


_heartbeat = threading.Thread(target=_keep_alive, daemon=True)


@signals.worker_ready.connect
def _start_heartbeat(**_: Any) -> None:
    _heartbeat.start()


@signals.worker_shutdown.connect
def _let_heartbeat_end(**_: Any) -> None:
    if _heartbeat.is_alive():
        _heartbeat.join(timeout=3)


@signals.worker_shutting_down.connect
def _hand_work_back(**_: Any) -> None:
    """On SIGTERM, long jobs save what they have and leave the rest to another worker."""
    from triage.jobs.leases import stopping

    stopping.set()
    _worker_ended.set()


@signals.worker_process_shutdown.connect
@signals.worker_shutdown.connect
def _wait_for_runs(**_: Any) -> None:
    from triage.jobs.tasks import wait_for_runs

    wait_for_runs()


class InProcessScheduler(Scheduler):
    """Runs the tick inside beat itself, so that neither busy workers nor a lost broker can starve it."""

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        self.app.tasks[entry.task].apply()

    @property
    def producer(self) -> Any:
        """Beat would connect to the broker for this before each tick."""
        return None
