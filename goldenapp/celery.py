"""The Celery app: `celery -A goldenapp worker` and `celery -A goldenapp beat`."""

import os
from typing import Any

from celery import Celery
from celery.beat import Scheduler

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "goldenapp.settings")

TICK_SECONDS = 3

app = Celery("goldenapp", include=["triage.jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.beat_schedule = {"tick": {"task": "triage.tick", "schedule": TICK_SECONDS}}
app.set_default()


class InProcessScheduler(Scheduler):
    """Runs the tick inside beat itself, so that neither busy workers nor a lost broker can starve it."""

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        self.app.tasks[entry.task].apply()

    @property
    def producer(self) -> Any:
        """Beat would connect to the broker for this before each tick."""
        return None
