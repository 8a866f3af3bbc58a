"""Thousands of rows that must appear together, without holding the database while Python gets them ready."""

from collections.abc import Collection, Iterable

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Model

from triage.core.batches import batched

_VALUES_A_STATEMENT = 5000


class PreparedRows:
    """Rows that belong to a parent that is not saved yet. Make it before the transaction, and `insert` inside.

    `bulk_create` would turn each field into SQL inside the transaction, which takes far longer than the writing.
    """

    def __init__(self, model: type[Model], rows: Iterable[Model], parent: str) -> None:
        own = [field for field in model._meta.concrete_fields if not field.primary_key and field.column != parent]
        columns = [connection.ops.quote_name(name) for name in (parent, *(str(field.column) for field in own))]
        self._start = f"INSERT INTO {connection.ops.quote_name(model._meta.db_table)} ({', '.join(columns)}) VALUES "
        self._width = len(columns)
        self._rows = []
        database = connections[DEFAULT_DB_ALIAS]
        for row in rows:
            self._rows.append([field.get_db_prep_save(field.pre_save(row, True), database) for field in own])

    def insert(self, parent_id: int) -> None:
        """Many rows a statement. With `executemany`, SQLite would wait its turn behind other threads after each row."""
        marks = f"({', '.join(['%s'] * self._width)})"
        with connection.cursor() as cursor:
            for rows in batched(self._rows, _VALUES_A_STATEMENT // self._width):
                values = [value for row in rows for value in (parent_id, *row)]
                cursor.execute(self._start + ", ".join([marks] * len(rows)), values)


def still_exist(model: type[Model], ids: Collection[int]) -> bool:
    """Whether rows that were read before the transaction are all there yet. A purge may have taken one."""
    batches = batched(sorted(set(ids)), _VALUES_A_STATEMENT)
    return all(model._base_manager.filter(pk__in=some).count() == len(some) for some in batches)
