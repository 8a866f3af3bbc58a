"""Telling trouble with the database, the disk or Redis from a fault in Golden."""

import errno
import shutil
import sqlite3
from enum import Enum
from pathlib import Path

from django.db import DatabaseError, InterfaceError, OperationalError, connection

from triage.core.recent_failure import RecentFailure

#: While it is set nothing calls Redis, so that one which hangs does not cost every request its timeout.
redis_failed = RecentFailure(seconds=5)
#: A full disk still takes a small write where there is slack, so a write that worked does not clear this.
write_failed = RecentFailure(seconds=60)

_LEAST_ROOM = 4 * 2**20


class Outage(Enum):
    DOWN = "The database is not answering. Try again in a moment, and tell whoever runs this server if it goes on."
    FULL = "Nothing can be saved: the server's disk is full or cannot be written to. Tell whoever runs this server."
    LOCKED = "Other work has held this data for too long. Try again in a moment."
    SLOW = "This took longer than the database allows. Try again, with less at once if you can."


_BY_SQLSTATE = {
    "53100": Outage.FULL,  # disk_full
    "58030": Outage.FULL,  # io_error
    "25006": Outage.FULL,  # read_only_sql_transaction, as hosted databases become when they are full
    "55P03": Outage.LOCKED,  # lock_not_available
    "40P01": Outage.LOCKED,  # deadlock_detected
    "57014": Outage.SLOW,  # query_canceled
    "25P03": Outage.SLOW,  # idle_in_transaction_session_timeout
}
#: Classes of SQLSTATE: connection lost, out of resources, shutting down.
_DOWN_CLASSES = ("08", "53", "57")
_BY_SQLITE_CODE = {
    sqlite3.SQLITE_FULL: Outage.FULL,
    sqlite3.SQLITE_IOERR: Outage.FULL,
    sqlite3.SQLITE_READONLY: Outage.FULL,
    sqlite3.SQLITE_BUSY: Outage.LOCKED,
    sqlite3.SQLITE_CANTOPEN: Outage.DOWN,
}


def outage_behind(error: BaseException | None) -> Outage | None:
    """None if the error is no outage. A failed write is remembered, for the health check."""
    outage = _outage(error)
    if outage is Outage.FULL:
        write_failed.note()
    return outage


def _outage(error: BaseException | None) -> Outage | None:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return Outage.FULL
    if not isinstance(error, DatabaseError | InterfaceError):
        return None
    if code := getattr(error.__cause__, "sqlite_errorcode", None):
        return _BY_SQLITE_CODE.get(code & 0xFF)
    if state := getattr(error.__cause__, "sqlstate", None):
        return _BY_SQLSTATE.get(state, Outage.DOWN if state.startswith(_DOWN_CLASSES) else None)
    return Outage.DOWN if isinstance(error, OperationalError | InterfaceError) else None


def disk_is_full() -> bool:
    """PostgreSQL's disk cannot be seen from here, so that is known only once a write has failed."""
    if write_failed:
        return True
    if connection.vendor != "sqlite":
        return False
    return shutil.disk_usage(Path(connection.settings_dict["NAME"]).parent).free < _LEAST_ROOM
