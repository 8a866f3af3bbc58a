"""Fixtures and the catalogue as an MCP server over streamable HTTP.

It keeps no session and answers in plain JSON, which both generations of clients accept.
"""

from typing import Protocol

from aiohttp import web

from triage.core.cases.catalogue import ToolSpec
from triage.core.errors import InvalidInput
from triage.core.values import Json, JsonObject, dumps
from triage.formats.chat import mcp
from triage.formats.files.decoding import loads, parsed
from triage.formats.files.fields import object_of

_CAPABILITIES: JsonObject = {"tools": {}}
#: Some clients ask for these whatever the capabilities say.
_EMPTY_LISTS = {
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
    "prompts/list": "prompts",
}


class McpTools(Protocol):
    """Whoever answers at one address."""

    def offer(self) -> list[ToolSpec]: ...

    async def call(self, tool: str, args: Json) -> JsonObject: ...

    def doubt(self, cause: str) -> None:
        """Note that a call may have been made which is in no trial's record."""


async def answer_mcp(request: web.BaseRequest, body: bytes | None, tools: McpTools) -> web.Response:
    """`body` is None if it was too large to read."""
    if request.method != "POST":
        return web.Response(status=405, headers={"Allow": "POST"})
    try:
        sent = loads((body or b"").decode())  # MCP allows only UTF-8
    except (InvalidInput, UnicodeDecodeError):
        tools.doubt("A request to the MCP address could not be read, and may have been a call.")
        return _response(mcp.refusal(None, mcp.PARSE_ERROR, "The body should be UTF-8 JSON of at most 10 MB."), 400)
    if isinstance(sent, list):  # 2025-03-26 allows batches
        answers = [await _answer(message, tools) for message in sent]
        return _response([answer for answer in answers if answer])
    answer = await _answer(sent, tools)
    code = object_of(object_of(answer).get("error")).get("code")
    return _response(answer, 400 if code in (mcp.INVALID_REQUEST, mcp.UNSUPPORTED_VERSION) else 200)


def _response(answer: Json, status: int = 200) -> web.Response:
    return web.json_response(answer, status=status, dumps=dumps) if answer else web.Response(status=202)


async def _answer(message: Json, tools: McpTools) -> JsonObject | None:
    """None for a notification. A call counts however it is made: with no id, or in a version that is not known."""
    if not isinstance(message, dict) or not isinstance(method := message.get("method"), str):
        return mcp.refusal(None, mcp.INVALID_REQUEST, 'A message should be an object with a "method".')
    request_id, params = message.get("id"), object_of(message.get("params"))
    version = object_of(params.get("_meta")).get(mcp.VERSION_KEY)
    result: JsonObject | None
    if method == "tools/call":
        name, args = params.get("name"), params.get("arguments")
        if not isinstance(name, str) or not name:
            tools.doubt("A call to the MCP address named no tool.")
            return mcp.refusal(request_id, mcp.INVALID_PARAMS, 'A call needs the "name" of a tool.')
        result = mcp.tool_result(await tools.call(name, {} if args is None else parsed(args)))
    elif version not in (None, mcp.VERSION, *mcp.HANDSHAKE_VERSIONS):
        versions = {"requested": version, "supported": [mcp.VERSION, *mcp.HANDSHAKE_VERSIONS]}
        return mcp.refusal(request_id, mcp.UNSUPPORTED_VERSION, "Unsupported protocol version", data=versions)
    else:
        result = _describe(method, params, tools)
    if request_id is None:
        return None
    if result is None:
        return mcp.refusal(request_id, mcp.NO_SUCH_METHOD, "Golden serves only tools.")
    if version == mcp.VERSION or method == "server/discover":
        is_a_list = method.endswith(("/list", "/discover"))
        result = result | {"resultType": "complete"} | (mcp.UNCACHED if is_a_list else {})
    return mcp.answer(request_id, result)


def _describe(method: str, params: JsonObject, tools: McpTools) -> JsonObject | None:
    if method == "tools/list":
        return {"tools": mcp.listed_tools(tools.offer())}
    if method == "server/discover":
        versions = [mcp.VERSION, *mcp.HANDSHAKE_VERSIONS]
        about = {"io.modelcontextprotocol/serverInfo": mcp.GOLDEN}
        return {"supportedVersions": versions, "capabilities": _CAPABILITIES, "_meta": about}
    if method == "initialize":
        asked = params.get("protocolVersion")
        agreed = asked if asked in mcp.HANDSHAKE_VERSIONS else mcp.HANDSHAKE_VERSIONS[0]
        return {"protocolVersion": agreed, "capabilities": _CAPABILITIES, "serverInfo": mcp.GOLDEN}
    if method in _EMPTY_LISTS:
        return {_EMPTY_LISTS[method]: []}
    return {} if method == "ping" else None
