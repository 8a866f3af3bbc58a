"""The catalogue's page, under Settings."""

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.tools import import_tools, learn_from_sessions, mark_tool, remove_tool
from triage.core.errors import InvalidInput
from triage.core.quality.impossible_args import argument_types
from triage.core.text import counted
from triage.formats.chat.tools import read_tools
from triage.forms.base import cleaned
from triage.forms.tools import MarkForm, ToolForm, ToolsFileForm
from triage.models.people import Role
from triage.models.tools import Tool
from triage.queries.tools import get_tool, list_tools
from triage.views.base import POST, Request, done, route


def _row(tool: Tool) -> dict[str, object]:
    return {"tool": tool, "arguments": [path for path in argument_types(tool.to_core()) if "." not in path]}


def tools(request: Request) -> HttpResponse:
    rows = [_row(tool) for tool in list_tools(request.project)]
    return render(request, "tools/list.html", {"rows": rows, "form": ToolsFileForm()})


def tools_import(request: Request) -> HttpResponse:
    file = cleaned(ToolsFileForm(request.POST, request.FILES))["file"]
    try:
        catalogue = read_tools(file.read())
    except InvalidInput as error:
        raise error.at(file.name) from None
    import_tools(by=request.member, catalogue=catalogue)
    return done(request, request.project.url("tools"), f"Imported {counted(len(catalogue), 'tool')}.")


def tools_learn(request: Request) -> HttpResponse:
    added = learn_from_sessions(by=request.member)
    said = f"Added {counted(len(added), 'tool')}. Mark each as reading or writing."
    return done(request, request.project.url("tools"), said if added else "Recent sessions called no other tool.")


def tool_mark(request: Request) -> HttpResponse:
    values = cleaned(MarkForm(request.POST))
    tool = get_tool(request.project, values["name"])
    mark_tool(by=request.member, tool=tool, writes=values["does"] == "writes")
    return render(request, "tools/list.html#mark", {"tool": tool})


def tool_remove(request: Request) -> HttpResponse:
    tool = get_tool(request.project, cleaned(ToolForm(request.POST))["name"])
    remove_tool(by=request.member, tool=tool)
    return done(request, request.project.url("tools"), f"Removed {tool.name}.")


urlpatterns = [
    route("settings/tools/", tools),
    route("settings/tools/import/", tools_import, Role.REVIEWER, POST),
    route("settings/tools/learn/", tools_learn, Role.REVIEWER, POST),
    route("settings/tools/mark/", tool_mark, Role.REVIEWER, POST),
    route("settings/tools/remove/", tool_remove, Role.REVIEWER, POST),
]
