"""Loading Django, for the commands that need the database."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from triage.core.errors import Refusal


def start_django(*, migrate: bool = True) -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured

    os.environ["DJANGO_SETTINGS_MODULE"] = "goldenapp.settings"
    try:
        django.setup()
        if migrate:
            with reaching_database():
                _migrate()
    except ImproperlyConfigured as error:
        raise Refusal(str(error)) from None


@contextmanager
def reaching_database() -> Iterator[None]:
    from django.db import OperationalError

    try:
        yield
    except OperationalError as error:
        raise Refusal(f"the database cannot be used; check DATABASE_URL. {error}") from None


def _migrate() -> None:
    """Processes that start together on PostgreSQL take turns, so each migration runs once."""
    from django.core.management import call_command
    from django.db import connection

    from goldenapp.database_limits import lift_time_limits
    from goldenapp.first_tables import make_first_tables

    lift_time_limits()
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(hashtext('golden.migrate'))")
    make_first_tables()
    call_command("migrate", verbosity=0)
    connection.close()
