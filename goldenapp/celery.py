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


@signals.worker_ready.connect
def _start_heartbeat(**_: Any) -> None:
    from triage.jobs.heartbeats import keep_worker_alive

    threading.Thread(target=keep_worker_alive, args=(_worker_ended,), daemon=True).start()


@signals.worker_shutting_down.connect
def _hand_work_back(**_: Any) -> None:
    """On SIGTERM, long jobs save what they have and leave the rest to another worker."""
    from triage.jobs.leases import stopping

    stopping.set()
    _worker_ended.set()


class InProcessScheduler(Scheduler):
    """Runs the tick inside beat itself, so that neither busy workers nor a lost broker can starve it."""

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        self.app.tasks[entry.task].apply()

    @property
    def producer(self) -> Any:
        """Beat would connect to the broker for this before each tick."""
        return None
