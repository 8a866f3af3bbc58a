"""Doing one job under its lease."""

import logging
import mmap
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import DatabaseError, connection

from triage.actions.jobs import LEASE, Lease, LeaseLost, claim, complete, hand_back, hold, pass_on
from triage.core.errors import Refusal
from triage.jobs.registry import JOBS
from triage.queries.heartbeats import has_the_servers_key
from triage.queries.outages import Outage, outage_behind

_AFTER_AN_OUTAGE = timedelta(seconds=5)

logger = logging.getLogger(__name__)


class _SharedFlag:
    """Seen by forked children too. It has no lock, so a child that is killed cannot leave it held."""

    def __init__(self) -> None:
        self._byte = mmap.mmap(-1, 1)

    def set(self) -> None:
        self._byte[0] = 1

    def is_set(self) -> bool:
        return self._byte[0] == 1


#: Set when the worker is shutting down. Long jobs look at it through `check_stopping`.
stopping = _SharedFlag()

#: Names this worker. It is made before a worker forks, so its children share it.
WORKER = secrets.token_hex(8)


class Stopping(Exception):
    pass


class NoRoom(Exception):
    """This worker holds as much as it may, so the job is left for another."""


class NotYet(Exception):
    """Other work goes first, so the job is left for the sweep."""


def check_stopping() -> None:
    if stopping.is_set():
        raise Stopping


def do_job(job_id: int, refusals: int = 0) -> None:
    """Under another secret key a worker could read nothing that is sealed, so it leaves every job to the others.

    `refusals` is how many workers have just had no room for it.
    """
    if stopping.is_set() or not has_the_servers_key() or (lease := claim(job_id)) is None:
        return
    try:
        with _renewed(lease):
            _attempt(lease)
    except LeaseLost:
        logger.warning("Job %s was taken over by another worker", job_id)
    except (Stopping, NotYet):
        hand_back(lease, counts=False)
    except NoRoom:
        pass_on(lease, refusals + 1)
    except Exception as error:
        logger.exception("Job %s (%s) failed on attempt %s", job_id, lease.name, lease.attempt)
        if outage_behind(error) in (Outage.FULL, Outage.LOCKED):  # no fault of the job's, so not one of its attempts
            hand_back(lease, delay=_AFTER_AN_OUTAGE, counts=False)
        else:
            hand_back(lease, delay=timedelta(seconds=min(2**lease.attempt, 600)))
    else:
        complete(lease)


def _attempt(lease: Lease) -> None:
    """A refusal would only be repeated, so it ends the job at once."""
    kind = JOBS[lease.name]
    cause = f"A worker tried {kind.attempts} times and did not finish. The workers' log says why."
    if lease.attempt <= kind.attempts:
        try:
            return kind.handle(lease)
        except Refusal as refusal:
            cause = str(refusal)
    return kind.give_up(lease, cause) if kind.give_up else None


@contextmanager
def _renewed(lease: Lease) -> Iterator[None]:
    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE.total_seconds() / 4):
            try:
                hold(lease)
            except LeaseLost:
                break
            except DatabaseError:
                connection.close()
        connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()
