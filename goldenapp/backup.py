"""Backups that either database can restore: a zip of one JSONL file a table.

Tables are read and written as the migrations of the backup's own time had them, so a backup restores
in any later version, which then migrates it.
"""

import base64
import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from goldenapp.database_limits import lift_time_limits
from triage.actions.search import index_sessions
from triage.core.batches import batched
from triage.core.errors import Conflict, InvalidInput
from triage.models.people import User
from triage.models.sealing import key_fingerprint
from triage.models.sessions import Session

FORMAT = 1
APP = "triage"
MANIFEST = "backup.json"


def _migration_applied() -> str:
    """The database is backed up as it is, so that a backup made before an upgrade is one from before it."""
    loader = MigrationExecutor(connection).loader
    applied = {key for key in loader.applied_migrations if key[0] == APP}
    if not applied or not User.objects.exists():
        raise Conflict(
            f"there is nothing to back up: the database {connection.settings_dict['NAME']} has no users. "
            "Set GOLDEN_DATA_DIR or DATABASE_URL as they are set for the server."
        )
    if not all(key in loader.graph for key in applied):
        raise Conflict("a later version of Golden has used this database; back it up with that version")
    [newest] = loader.graph.leaf_nodes(APP)
    in_order: list[str] = [name for app, name in loader.graph.forwards_plan(newest) if (app, name) in applied]
    return in_order[-1]


def _tables(migration: str) -> list[type[models.Model]]:
    state = MigrationExecutor(connection).loader.project_state((APP, migration))
    found = state.apps.get_app_config(APP).get_models(include_auto_created=True)
    return [model for model in found if model._meta.managed]


def _columns(model: type[models.Model]) -> list[Any]:
    return [field for field in model._meta.concrete_fields if not getattr(field, "generated", False)]


def _plain(value: Any) -> str:
    """What `Field.to_python` reads back."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


@contextmanager
def _snapshot() -> Iterator[None]:
    """One consistent view of the data, which keeps no writer waiting."""
    with connection.cursor() as cursor:
        is_sqlite = connection.vendor == "sqlite"
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def back_up(path: Path) -> int:
    """The number of rows written. The file appears only once it is whole."""
    lift_time_limits()
    migration = _migration_applied()
    partial, counts = path.with_name(f"{path.name}.partial"), {}
    partial.touch(mode=0o600)
    with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, _snapshot():
        for model in _tables(migration):
            counts[model._meta.db_table] = _write_table(archive, model)
        manifest = {"format": FORMAT, "migration": migration, "key": key_fingerprint(), "rows": counts}
        archive.writestr(MANIFEST, json.dumps(manifest, indent=2))
    partial.replace(path)
    return sum(counts.values())


def _write_table(archive: zipfile.ZipFile, model: type[models.Model]) -> int:
    names, count = [field.attname for field in _columns(model)], 0
    with io.TextIOWrapper(archive.open(f"{model._meta.db_table}.jsonl", "w", force_zip64=True), "ascii") as file:
        for row in model._base_manager.order_by("pk").values(*names).iterator(500):
            file.write(json.dumps(row, default=_plain) + "\n")
            count += 1
    return count


def restore(path: Path) -> bool:
    """Into an empty database. Says whether this server has the secret key that the backup was made under."""
    lift_time_limits()
    if User._meta.db_table in connection.introspection.table_names() and User.objects.exists():
        raise Conflict("this database is in use; restore into an empty one")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _manifest(archive)
            call_command("migrate", APP, manifest["migration"], verbosity=0)
            _load(archive, _tables(manifest["migration"]))
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise InvalidInput(f"{path} cannot be restored: {error}") from None
    call_command("migrate", verbosity=0)
    _index_sessions()
    return bool(manifest["key"] == key_fingerprint())


def _manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    if MANIFEST not in archive.namelist():
        raise InvalidInput("it is not a backup of Golden")
    manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
    if manifest["format"] != FORMAT or (APP, manifest["migration"]) not in MigrationExecutor(connection).loader.graph:
        raise InvalidInput("it was made by a later version of Golden; upgrade first")
    return manifest


@transaction.atomic
def _load(archive: zipfile.ZipFile, tables: list[type[models.Model]]) -> None:
    """Plain INSERTs, since saving through a model would stamp every row with today's time."""
    quote = connection.ops.quote_name
    with connection.cursor() as cursor:
        for model in tables:
            cursor.execute(f"DELETE FROM {quote(model._meta.db_table)}")
        for model in tables:
            fields = _columns(model)
            names, marks = ", ".join(quote(field.column) for field in fields), ", ".join(["%s"] * len(fields))
            with archive.open(f"{model._meta.db_table}.jsonl") as file:
                rows = ([_stored(field, row[field.attname]) for field in fields] for row in map(json.loads, file))
                for batch in batched(rows, 500):
                    cursor.executemany(f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({marks})", batch)
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)


def _index_sessions() -> None:
    """The word index differs between the databases, so it is not in a backup."""
    sessions = Session.objects.prefetch_related("flags").iterator(500)
    for batch in batched(sessions, 500):
        with transaction.atomic():
            index_sessions({session.pk: session.to_core() for session in batch})


def _stored(field: Any, value: Any) -> Any:
    return None if value is None else field.get_db_prep_save(field.to_python(value), connection)
