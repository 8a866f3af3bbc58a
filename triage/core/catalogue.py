"""The tools that an agent has, and whether a call's arguments suit one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

from triage.core.case import Case
from triage.core.schema import nearest
from triage.core.text import shorten
from triage.core.values import JsonObject


class UnusableSchema(Exception):
    """The catalogue's own schema cannot be applied, so the call can be neither passed nor failed."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str = ""
    schema: JsonObject = field(default_factory=dict)
    #: Whether a call changes something. None until someone has said.
    writes: bool | None = None

    @cached_property
    def _validator(self) -> Any:
        from jsonschema import Draft202012Validator, validators
        from referencing import Registry

        kind = validators.validator_for(self.schema, default=Draft202012Validator)
        kind.check_schema(self.schema)
        return kind(self.schema, registry=Registry())  # an empty registry never fetches a $ref

    def fault_in(self, args: JsonObject) -> str | None:
        """What is wrong with these arguments, if anything."""
        from jsonschema.exceptions import SchemaError, best_match
        from referencing.exceptions import Unresolvable

        try:
            error = best_match(self._validator.iter_errors(args))
        except (SchemaError, Unresolvable, RecursionError) as broken:
            raise UnusableSchema(shorten(str(broken), 120)) from None
        if error is None:
            return None
        place = ".".join(map(str, error.absolute_path))
        return shorten(f"{place}: {error.message}" if place else error.message, 160)


Catalogue: TypeAlias = Mapping[str, Tool]


def catalogue_of(tools: Iterable[Tool]) -> Catalogue:
    return {tool.name: tool for tool in tools}


def unknown_tool_warnings(case: Case, catalogue: Catalogue) -> list[str]:
    """A misspelt tool matters: a ban on it can never fail."""
    named = case.expect.tools | {fixture.tool for fixture in case.fixtures}
    return [
        f'"{name}" is not in the tool catalogue (did you mean "{nearest(name, catalogue)}"?)'
        for name in sorted(named - catalogue.keys())
        if catalogue
    ]
