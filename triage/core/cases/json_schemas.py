"""Applying a JSON Schema, without ever fetching a part of it."""

import json
from functools import cached_property, lru_cache
from typing import Any

from triage.core.text import shorten
from triage.core.values import Json, JsonObject, dumps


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

    @cached_property
    def flaw(self) -> str:
        """Why no value could be checked against it, or "" if one can."""
        from jsonschema import Draft202012Validator, validators
        from jsonschema.exceptions import SchemaError
        from referencing import Registry, Resource
        from referencing.exceptions import Unresolvable
        from referencing.jsonschema import DRAFT202012

        if not isinstance(self._schema.get("$schema", ""), str):
            return '"$schema" should be text'
        kind = validators.validator_for(self._schema, default=Draft202012Validator)
        try:
            kind.check_schema(self._schema)
            root = Resource.from_contents(self._schema, default_specification=DRAFT202012)
            _resolve_all(root, Registry().resolver_with_root(root))
        except SchemaError as broken:
            return f"it is not a JSON Schema ({shorten(broken.message, 120)})"
        except Unresolvable as broken:
            return f'the $ref "{shorten(broken.ref)}" is not inside the schema, and Golden fetches none'
        if self._schema and not self._schema.keys() & kind.VALIDATORS.keys():
            return 'it has no keyword of JSON Schema, such as "type" or "required", so any JSON would pass'
        return ""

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


def _resolve_all(resource: Any, resolver: Any) -> None:
    if isinstance(resource.contents, dict) and "$ref" in resource.contents:
        resolver.lookup(resource.contents["$ref"])
    for inner in resource.subresources():
        _resolve_all(inner, resolver.in_subresource(inner))


def applied(schema: JsonObject) -> JsonSchema:
    """Checking a schema costs more than applying it, so each is checked once."""
    return _from_text(dumps(schema))


@lru_cache(maxsize=256)
def _from_text(text: str) -> JsonSchema:
    return JsonSchema(json.loads(text))
