"""PostgreSQL's time limits, which keep a frozen process from holding its locks, and so everyone else, for ever.

They are set by a statement, since a pooler such as PgBouncer refuses them as options of the connection.
"""

from typing import Any

from django.conf import settings
from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper


def limit_time(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """For each new connection."""
    _set_limits(connection, settings.DATABASE_TIMEOUT)


def lift_time_limits(**_: Any) -> None:
    """For migrations, backups and restores, which take as long as the data is large."""
    _set_limits(connection, 0)


def _set_limits(database: BaseDatabaseWrapper, seconds: int) -> None:
    if database.vendor != "postgresql":
        return
    database.ensure_connection()
    database.connection.execute(
        f"SET idle_in_transaction_session_timeout = {seconds * 1000};"
        f"SET lock_timeout = {seconds * 500};"
        f"SET statement_timeout = {seconds * 3000}"
    )
