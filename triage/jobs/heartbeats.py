"""Heartbeats, which the health check and the screens read."""

import logging
import threading
from contextlib import suppress

from django.db import Error, connection

from triage.actions.heartbeats import show_alive, show_stopped
from triage.jobs.registry import every
from triage.models.heartbeats import Heartbeat
from triage.queries.heartbeats import HEARTBEAT_SECONDS
from triage.queries.outages import outage_behind

logger = logging.getLogger(__name__)


@every(HEARTBEAT_SECONDS)
def beat_is_alive() -> None:
    show_alive(Heartbeat.BEAT)


def keep_alive(kind: str, until: threading.Event) -> None:
    """For a thread of its own: a process whose every slot is busy is still alive."""
    while not until.is_set():
        try:
            show_alive(kind)
        except Error as error:
            outage_behind(error)
            logger.warning("The %s process cannot write to the database: %s", kind, error)
        connection.close()
        until.wait(HEARTBEAT_SECONDS)


def keep_worker_alive(until: threading.Event) -> None:
    """At the end it says that it stopped, so that it is not taken for a worker that froze."""
    keep_alive(Heartbeat.WORKER, until)
    with suppress(Error):
        show_stopped(Heartbeat.WORKER)
    connection.close()
