from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.http import Http404

M = TypeVar("M", bound=Model)


def one(rows: QuerySet[M], what: str, **filters: Any) -> M:
    """The row, or a 404 that says what was looked for."""
    try:
        return rows.get(**filters)
    except rows.model.DoesNotExist:  # type: ignore[attr-defined]
        raise Http404(f"There is no {what}.") from None


def loaded(row: Model, name: str, otherwise: Callable[[], Iterable[M]]) -> list[M]:
    """The related rows that a list prefetched with `to_attr=name`. For a row from elsewhere, `otherwise` reads them."""
    if hasattr(row, name):
        return list(getattr(row, name))
    return list(otherwise())
