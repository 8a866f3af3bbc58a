from ninja import Query, Router
from pydantic import StrictBool

from triage.actions.tools import confirm_tools, import_tools, learn_from_sessions, mark_tool, remove_tool
from triage.api.base import ApiRequest, Body, Paging, raw_body, sent_file
from triage.clients.mcp_catalogue import fetch_catalogue
from triage.core.cases.tool_kinds import ToolKind
from triage.core.errors import InvalidInput
from triage.core.values import JsonObject
from triage.formats.chat.tools import read_tools
from triage.models.people import Role
from triage.models.tools import Tool
from triage.queries.tool_kinds import KnownTool, list_known_tools
from triage.queries.tools import get_tool, list_tools

router = Router(tags=["tools"])


class ToolMark(Body):
    writes: StrictBool | None = None
    kind: ToolKind | None = None


class ToolKinds(Body):
    kinds: dict[str, ToolKind]


class McpServer(Body):
    url: str
    secret_headers: dict[str, str] = {}


def _tool_json(tool: KnownTool) -> JsonObject:
    row = tool.row or Tool(name=tool.spec.name, schema=tool.spec.schema, learnt=True)
    stored = {name: getattr(row, name) for name in ("name", "description", "schema", "writes", "learnt")}
    proposal = None if tool.is_confirmed else tool.proposal._asdict()
    return stored | {"kind": tool.proposal.kind, "confirmed": tool.is_confirmed, "proposal": proposal}


@router.get("/tools")
def tools(request: ApiRequest, paging: Query[Paging]) -> JsonObject:
    known = {tool.spec.name: tool for tool in list_known_tools(request.project)}
    rows = list_tools(request.project).filter(name__in=known)
    page = paging.of(rows, lambda row: _tool_json(known[row.name]))
    return page | {"only_in_sessions": [_tool_json(tool) for tool in known.values() if tool.row is None]}


@router.put("/tool-kinds")
def confirm(request: ApiRequest, body: ToolKinds) -> JsonObject:
    confirm_tools(by=request.member, kinds=body.kinds)
    return {"confirmed": sorted(body.kinds)}


@router.post("/tools", openapi_extra=raw_body("An MCP tools/list result, or OpenAI's or Anthropic's tools."))
def upload(request: ApiRequest) -> JsonObject:
    catalogue = read_tools(sent_file(request))
    import_tools(by=request.member, catalogue=catalogue)
    return {"imported": list(catalogue)}


@router.post("/mcp-tools")
def fetch(request: ApiRequest, body: McpServer) -> JsonObject:
    """Import the tools of a running MCP server. Only admins choose an address for Golden to call."""
    request.member.require(Role.ADMIN)
    catalogue = fetch_catalogue(body.url.strip(), body.secret_headers)
    import_tools(by=request.member, catalogue=catalogue)
    return {"imported": list(catalogue)}


@router.post("/learnt-tools")
def learn(request: ApiRequest) -> JsonObject:
    return {"added": learn_from_sessions(by=request.member)}


@router.put("/tools/{path:name}")
def mark(request: ApiRequest, name: str, body: ToolMark) -> JsonObject:
    if body.kind and body.writes in (None, body.kind == "writes"):
        confirm_tools(by=request.member, kinds={name: body.kind})
    elif body.writes is not None and not body.kind:
        mark_tool(by=request.member, tool=get_tool(request.project, name), writes=body.writes)
    else:
        raise InvalidInput('Give "kind" or "writes". If you give both, they must agree.')
    return next(_tool_json(tool) for tool in list_known_tools(request.project) if tool.spec.name == name)


@router.delete("/tools/{path:name}")
def remove(request: ApiRequest, name: str) -> JsonObject:
    remove_tool(by=request.member, tool=get_tool(request.project, name))
    return {"removed": name}
