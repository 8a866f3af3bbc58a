"""Loading Django, for the commands that need the database."""

import os

from triage.core.errors import Refusal


def start_django(*, migrate: bool = True) -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.db import OperationalError

    os.environ["DJANGO_SETTINGS_MODULE"] = "goldenapp.settings"
    try:
        django.setup()
        if migrate:
            _migrate()
    except ImproperlyConfigured as error:
        raise Refusal(str(error)) from None
    except OperationalError as error:
        raise Refusal(f"the database cannot be used; check DATABASE_URL. {error}") from None


def _migrate() -> None:
    """Processes that start together on PostgreSQL take turns, so each migration runs once."""
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(hashtext('golden.migrate'))")
    # Not the `migrate` command, which spends a second at every start on permissions that nothing here uses.
    executor = MigrationExecutor(connection)
    if executor.migration_plan(newest := executor.loader.graph.leaf_nodes()):
        executor.migrate(newest)
    connection.close()
