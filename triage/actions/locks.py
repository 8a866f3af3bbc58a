from typing import TypeVar

from django.db.models import Model

M = TypeVar("M", bound=Model)


def lock(row: M) -> M:
    """Hold a row until the transaction ends, and reload it, so that a rule is checked against the truth.

    On SQLite every transaction already holds the one write lock.
    """
    row.refresh_from_db(from_queryset=type(row)._default_manager.select_for_update(no_key=True))
    return row
