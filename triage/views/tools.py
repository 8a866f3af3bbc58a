"""The catalogue's page, under Settings."""

import re

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.tools import confirm_tools, import_tools, learn_from_sessions, mark_tool, remove_tool
from triage.clients.mcp_catalogue import fetch_catalogue
from triage.core.connections.allowed_urls import read_headers
from triage.core.errors import InvalidInput
from triage.core.quality.impossible_args import argument_types
from triage.core.text import counted
from triage.formats.chat.tools import read_tools
from triage.forms.base import cleaned
from triage.forms.tools import KINDS, KindsForm, MarkForm, McpServerForm, ToolForm, ToolsFileForm, posted_kinds
from triage.models.people import Role
from triage.queries.tool_kinds import KnownTool, list_known_tools
from triage.queries.tools import get_tool
from triage.views.base import POST, Request, done, route
from triage.views.editing import edits


def _row(tool: KnownTool) -> dict[str, object]:
    return {
        "tool": tool,
        "arguments": [path for path in argument_types(tool.spec) if "." not in path],
        "kind_label": KINDS[tool.proposal.kind],
    }


def _came_from(request: Request) -> str:
    """The page of this project that led here, if one did."""
    page = request.POST.get("next") or request.GET.get("next", "")
    return page if re.fullmatch(rf"/p/{re.escape(request.project.slug)}/[\w/-]*", page) else ""


def _back_to_tools(request: Request, message: str) -> HttpResponse:
    page = _came_from(request)
    return done(request, request.project.url("tools") + (f"?next={page}" if page else ""), message)


def tools(request: Request) -> HttpResponse:
    known = list_known_tools(request.project)
    context = {
        "rows": [_row(tool) for tool in known],
        "unconfirmed": sum(not tool.is_confirmed for tool in known),
        "kinds": KINDS,
        "kinds_form": KindsForm(known),
        "came_from": _came_from(request),
        "form": ToolsFileForm(),
        "server_form": McpServerForm(),
    }
    return render(request, "tools/list.html", context)


@edits(lambda request: KindsForm(list_known_tools(request.project)))
def tools_confirm(request: Request) -> HttpResponse:
    kinds = posted_kinds(request.POST)
    confirm_tools(by=request.member, kinds=kinds)
    page = _came_from(request) or request.project.url("tools")
    return done(request, page, f"Confirmed {counted(len(kinds), 'tool')}.")


def tools_import(request: Request) -> HttpResponse:
    file = cleaned(ToolsFileForm(request.POST, request.FILES))["file"]
    try:
        catalogue = read_tools(file.read())
    except InvalidInput as error:
        raise error.at(file.name) from None
    import_tools(by=request.member, catalogue=catalogue)
    return _back_to_tools(request, f"Imported {counted(len(catalogue), 'tool')}.")


def tools_fetch(request: Request) -> HttpResponse:
    """The server is called from here and not by a worker, so that its secret is never stored."""
    values = cleaned(McpServerForm(request.POST))
    catalogue = fetch_catalogue(values["url"], read_headers(values["secret_headers"].splitlines()))
    import_tools(by=request.member, catalogue=catalogue)
    return _back_to_tools(request, f"Imported {counted(len(catalogue), 'tool')}.")


def tools_learn(request: Request) -> HttpResponse:
    added = learn_from_sessions(by=request.member)
    said = f"Added {counted(len(added), 'tool')}. Confirm what each does."
    return _back_to_tools(request, said if added else "Recent sessions called no other tool.")


def tool_mark(request: Request) -> HttpResponse:
    values = cleaned(MarkForm(request.POST))
    tool = get_tool(request.project, values["name"])
    mark_tool(by=request.member, tool=tool, writes=values["does"] == "writes")
    return _back_to_tools(request, f"Marked {tool.name}.")


def tool_remove(request: Request) -> HttpResponse:
    tool = get_tool(request.project, cleaned(ToolForm(request.POST))["name"])
    remove_tool(by=request.member, tool=tool)
    return _back_to_tools(request, f"Removed {tool.name}.")


urlpatterns = [
    route("settings/tools/", tools),
    route("settings/tools/import/", tools_import, Role.REVIEWER, POST),
    route("settings/tools/fetch/", tools_fetch, Role.ADMIN, POST),
    route("settings/tools/learn/", tools_learn, Role.REVIEWER, POST),
    route("settings/tools/confirm/", tools_confirm, Role.REVIEWER, POST),
    route("settings/tools/mark/", tool_mark, Role.REVIEWER, POST),
    route("settings/tools/remove/", tool_remove, Role.REVIEWER, POST),
]
