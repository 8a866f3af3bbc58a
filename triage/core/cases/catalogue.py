"""The tools that an agent has, and whether a call's arguments suit one."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from triage.core.cases.case import CaseSpec
from triage.core.cases.json_schemas import JsonSchema
from triage.core.schema import nearest
from triage.core.transcript import Call
from triage.core.values import Json, JsonObject

MAX_NAME_LENGTH = 200

_READING_VERBS = {"get", "list", "search", "find", "lookup", "look", "read", "fetch", "query", "calculate", "think"}
_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str = ""
    schema: JsonObject = field(default_factory=dict)
    #: Whether a call changes something. None until someone has said.
    writes: bool | None = None
    #: Whether one answer serves for any wording, as a note's does. None until someone has said.
    free_text: bool | None = None

    @cached_property
    def _applied(self) -> JsonSchema:
        return JsonSchema(self.schema)

    def fault_in(self, args: JsonObject) -> str | None:
        """What is wrong with these arguments, if anything."""
        return self._applied.fault_in(args)

    def accepts(self, part: JsonObject, value: Json) -> bool:
        """Whether a part of the schema allows a value. A broken schema rules nothing out."""
        return self._applied.accepts(part, value)


Catalogue: TypeAlias = Mapping[str, ToolSpec]


def catalogue_of(tools: Iterable[ToolSpec]) -> Catalogue:
    return {tool.name: tool for tool in tools}


def unknown_tool_warnings(case: CaseSpec, catalogue: Catalogue) -> list[str]:
    """A misspelt tool matters: a ban on it can never fail.

    A fixture alone is doubted only if its name is like a known one. Promotion answers every tool that sessions show,
    and a catalogue often leaves out the agent's own, such as a notepad.
    """
    if not catalogue:
        return []
    checked = case.expect.tools
    answered = {fixture.tool for fixture in case.fixtures}
    warnings = []
    for name in sorted((checked | answered) - catalogue.keys()):
        if meant := nearest(name, catalogue, 0.6):
            warnings.append(f'"{name}" is not in the tool catalogue (did you mean "{meant}"?)')
        elif name in checked:
            warnings.append(f'"{name}" is not in the tool catalogue')
    return warnings


def may_write(name: str, catalogue: Catalogue) -> bool:
    """Until someone has said, a tool writes unless it is named like a look-up."""
    if name in catalogue and catalogue[name].writes is not None:
        return bool(catalogue[name].writes)
    words = re.findall(r"[A-Z]?[a-z]+", re.split(r"\.|__", name)[-1])
    return not words or words[0].lower() not in _READING_VERBS


def learn_tools(calls: Iterable[Call]) -> Catalogue:
    """Tools and their arguments' types, from calls that worked: a failed one may name a tool that never was."""
    seen: dict[str, dict[str, set[str]]] = {}
    for call in calls:
        if call.failed is False and len(call.tool) <= MAX_NAME_LENGTH:
            arguments = seen.setdefault(call.tool, {})
            for name, value in call.args.items() if isinstance(call.args, dict) else ():
                arguments.setdefault(name, set()).add(_TYPES.get(type(value), "null"))
    return catalogue_of(ToolSpec(name, schema=_schema_of(arguments)) for name, arguments in seen.items())


def _schema_of(arguments: dict[str, set[str]]) -> JsonObject:
    types = {name: sorted(kinds) if len(kinds) > 1 else min(kinds) for name, kinds in arguments.items()}
    return {"type": "object", "properties": {name: {"type": kind} for name, kind in types.items()}}
