from ninja import Query, Router
from pydantic import StrictBool

from triage.actions.tools import import_tools, learn_from_sessions, mark_tool, remove_tool
from triage.api.base import ApiRequest, Body, Paging, raw_body, sent_file
from triage.core.values import JsonObject
from triage.formats.chat.tools import read_tools
from triage.models.tools import Tool
from triage.queries.tools import get_tool, list_tools

router = Router(tags=["tools"])


class ToolMark(Body):
    writes: StrictBool


def _tool_json(tool: Tool) -> JsonObject:
    return {name: getattr(tool, name) for name in ("name", "description", "schema", "writes", "learnt")}


@router.get("/tools")
def tools(request: ApiRequest, paging: Query[Paging]) -> JsonObject:
    return paging.of(list_tools(request.project), _tool_json)


@router.post("/tools", openapi_extra=raw_body("An MCP tools/list result, or OpenAI's or Anthropic's tools."))
def upload(request: ApiRequest) -> JsonObject:
    catalogue = read_tools(sent_file(request))
    import_tools(by=request.member, catalogue=catalogue)
    return {"imported": list(catalogue)}


@router.post("/learnt-tools")
def learn(request: ApiRequest) -> JsonObject:
    return {"added": learn_from_sessions(by=request.member)}


@router.put("/tools/{path:name}")
def mark(request: ApiRequest, name: str, body: ToolMark) -> JsonObject:
    tool = get_tool(request.project, name)
    mark_tool(by=request.member, tool=tool, writes=body.writes)
    return _tool_json(tool)


@router.delete("/tools/{path:name}")
def remove(request: ApiRequest, name: str) -> JsonObject:
    remove_tool(by=request.member, tool=get_tool(request.project, name))
    return {"removed": name}
