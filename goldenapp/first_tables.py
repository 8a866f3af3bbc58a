"""The tables of a new SQLite database, made straight from the models.

Replaying every migration gives the same tables, and is most of a first start's time. A test compares the two,
rows included, so it fails if a migration ever does something to an empty database that is not done here.
"""

from importlib import import_module

from django.apps import apps
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder


def make_first_tables() -> None:
    """All of them or none. Any other database is left for `migrate`."""
    if connection.vendor != "sqlite" or connection.introspection.table_names():
        return
    migrations = MigrationLoader(None).graph.nodes
    with connection.schema_editor() as editor:
        if connection.introspection.table_names():  # another process had the lock first
            return
        for model in apps.get_models():
            if model._meta.managed and not model._meta.proxy:
                editor.create_model(model)
        editor.create_model(MigrationRecorder.Migration)
        import_module("triage.migrations.0002_session_search").create(apps, editor)
        recorder = MigrationRecorder(connection)
        recorder.migration_qs.bulk_create(recorder.Migration(app=app, name=name) for app, name in sorted(migrations))
