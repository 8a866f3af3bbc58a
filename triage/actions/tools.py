"""Keeping a project's catalogue of tools."""

from collections.abc import Mapping

from django.db import transaction

from triage.actions.audit import record
from triage.actions.locks import lock
from triage.core.cases.catalogue import MAX_NAME_LENGTH, Catalogue, learn_tools
from triage.core.cases.tool_kinds import ToolKind
from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.models.people import Member, Role
from triage.models.tools import Tool
from triage.queries.tool_kinds import list_known_tools
from triage.queries.tools import recent_calls


@transaction.atomic
def import_tools(*, by: Member, catalogue: Catalogue) -> None:
    """Add these tools to the catalogue, or bring them up to date. A person's mark outranks a file's hint."""
    by.require(Role.REVIEWER)
    if not catalogue:
        raise InvalidInput("The file lists no tool.")
    if long := [name for name in catalogue if len(name) > MAX_NAME_LENGTH]:
        raise InvalidInput(f'The name "{shorten(long[0], 40)}" is longer than {MAX_NAME_LENGTH} characters.')
    known = {row.name: row for row in lock(by.project).tools.all()}
    for tool in catalogue.values():
        row = known.get(tool.name) or Tool(project=by.project, name=tool.name)
        row.description, row.schema, row.learnt = tool.description, tool.schema, False
        row.writes = row.writes if row.marked or tool.writes is None else tool.writes
        row.save()
    record(by, "tools.imported", "", count=len(catalogue))


def learn_from_sessions(*, by: Member) -> list[str]:
    """Add the tools that recent sessions called, and give their names. An imported schema is left as it is."""
    by.require(Role.REVIEWER)
    seen = learn_tools(recent_calls(by.project))
    with transaction.atomic():
        known = {row.name: row for row in lock(by.project).tools.all()}
        for tool in seen.values():
            row = known.get(tool.name) or Tool(project=by.project, name=tool.name, learnt=True)
            if row.learnt:
                row.schema = tool.schema | {"properties": row.schema.get("properties", {}) | tool.schema["properties"]}
                row.save()
        added = sorted(seen.keys() - known.keys())
        record(by, "tools.learnt", "", count=len(added))
    return added


@transaction.atomic
def mark_tool(*, by: Member, tool: Tool, writes: bool) -> None:
    by.require(Role.REVIEWER)
    tool.writes, tool.marked = writes, True
    tool.save(update_fields=["writes", "marked"])
    record(by, "tool.marked", tool.name, writes=writes)


def confirm_tools(*, by: Member, kinds: Mapping[str, ToolKind]) -> None:
    """Say what each of these tools does. One that only sessions show joins the catalogue."""
    by.require(Role.REVIEWER)
    known = {tool.spec.name: tool.spec for tool in list_known_tools(by.project)}
    if unknown := sorted(kinds.keys() - known.keys()):
        raise InvalidInput(f'Neither the catalogue nor a recent session has a tool "{shorten(unknown[0], 60)}".')
    with transaction.atomic():
        rows = {row.name: row for row in lock(by.project).tools.all()}
        for name, kind in kinds.items():
            row = rows.get(name) or Tool(project=by.project, name=name, schema=known[name].schema, learnt=True)
            said = (kind == "writes", kind == "free_text", True)
            if (row.writes, row.free_text, row.marked) != said:
                row.writes, row.free_text, row.marked = said
                row.save()
                record(by, "tool.marked", name, writes=row.writes, kind=kind)


@transaction.atomic
def remove_tool(*, by: Member, tool: Tool) -> None:
    by.require(Role.REVIEWER)
    record(by, "tool.removed", tool.name)
    tool.delete()
