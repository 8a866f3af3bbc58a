"""Heartbeats, which the health check and the screens read."""

import logging
import threading

from django.db import Error, connection

from triage.actions.heartbeats import show_alive
from triage.jobs.registry import every
from triage.models.heartbeats import Heartbeat
from triage.queries.heartbeats import HEARTBEAT_SECONDS

logger = logging.getLogger(__name__)


@every(HEARTBEAT_SECONDS)
def beat_is_alive() -> None:
    show_alive(Heartbeat.BEAT)


def keep_worker_alive(until: threading.Event) -> None:
    """For a thread of its own: a worker whose every slot is busy is still alive."""
    while not until.is_set():
        try:
            show_alive(Heartbeat.WORKER)
        except Error as error:
            logger.warning("The worker cannot reach the database: %s", error)
        connection.close()
        until.wait(HEARTBEAT_SECONDS)
