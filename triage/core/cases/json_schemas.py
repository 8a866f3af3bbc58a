"""Applying a JSON Schema, without ever fetching a part of it."""

from functools import cached_property
from typing import Any

from triage.core.text import shorten
from triage.core.values import Json, JsonObject


class UnusableSchema(Exception):
    """The schema itself cannot be applied, so a value can be neither passed nor failed."""


class JsonSchema:
    def __init__(self, schema: JsonObject) -> None:
        self._schema = schema

    @cached_property
    def _validator(self) -> Any:
        from jsonschema import Draft202012Validator, validators
        from referencing import Registry

        kind = validators.validator_for(self._schema, default=Draft202012Validator)
        kind.check_schema(self._schema)
        return kind(self._schema, registry=Registry())  # an empty registry never fetches a $ref

    def fault_in(self, value: Json) -> str | None:
        """What is wrong with this value, if anything."""
        from jsonschema.exceptions import SchemaError, best_match
        from referencing.exceptions import Unresolvable

        try:
            error = best_match(self._validator.iter_errors(value))
        except (SchemaError, Unresolvable, RecursionError) as broken:
            raise UnusableSchema(shorten(str(broken), 120)) from None
        if error is None:
            return None
        place = ".".join(map(str, error.absolute_path))
        return shorten(f"{place}: {error.message}" if place else error.message, 160)

    def accepts(self, part: JsonObject, value: Json) -> bool:
        """Whether a part of the schema allows a value. A broken schema rules nothing out."""
        from jsonschema.exceptions import SchemaError
        from referencing.exceptions import Unresolvable

        try:
            return bool(self._validator.evolve(schema=part).is_valid(value))
        except (SchemaError, Unresolvable, RecursionError):
            return True
