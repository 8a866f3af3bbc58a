"""Thousands of rows that must appear together, without holding the database while Python gets them ready."""

from collections.abc import Collection, Iterable

from django.db import connection
from django.db.models import Model

from triage.core.batches import batched

_IDS_A_STATEMENT = 5000


class PreparedRows:
    """Rows that belong to a parent that is not saved yet. Make it before the transaction, and `insert` inside.

    `bulk_create` would turn each field into SQL inside the transaction, which takes far longer than the writing.
    """

    def __init__(self, model: type[Model], rows: Iterable[Model], parent: str) -> None:
        own = [field for field in model._meta.concrete_fields if not field.primary_key and field.column != parent]
        columns = [connection.ops.quote_name(name) for name in (parent, *(str(field.column) for field in own))]
        marks = ", ".join(["%s"] * len(columns))
        table = connection.ops.quote_name(model._meta.db_table)
        self._sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})"
        self._values = [
            [field.get_db_prep_save(field.pre_save(row, True), connection) for field in own] for row in rows
        ]

    def insert(self, parent_id: int) -> None:
        with connection.cursor() as cursor:
            cursor.executemany(self._sql, [(parent_id, *values) for values in self._values])


def still_exist(model: type[Model], ids: Collection[int]) -> bool:
    """Whether rows that were read before the transaction are all there yet. A purge may have taken one."""
    batches = batched(sorted(set(ids)), _IDS_A_STATEMENT)
    return all(model._base_manager.filter(pk__in=some).count() == len(some) for some in batches)
