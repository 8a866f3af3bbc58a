import json
from typing import TYPE_CHECKING, Any

from django.db import models

from triage.core.values import Json, dumps

if TYPE_CHECKING:
    _Field = models.Field[Any, Any]
else:
    _Field = models.Field


class JsonText(_Field):
    """JSON kept as text. PostgreSQL's jsonb reorders keys and rewrites numbers; text is alike everywhere."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> Json:
        return None if value is None else json.loads(value)

    def get_prep_value(self, value: Json) -> str | None:
        return None if value is None else dumps(value)
