"""MCP's messages, in both generations: up to 2025-11-25, with a handshake, and from 2026-07-28, without one."""

from collections.abc import Iterable

from triage.core.cases.catalogue import ToolSpec
from triage.core.values import Json, JsonObject, as_text
from triage.formats.files.decoding import parsed
from triage.formats.files.fields import objects

VERSION = "2026-07-28"
#: The newest is first.
HANDSHAKE_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
GOLDEN = {"name": "golden", "version": "1"}

PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS, UNSUPPORTED_VERSION = (
    -32700, -32600, -32601, -32602, -32022,
)  # fmt: skip
#: Nothing may be cached, since the list may differ from one trial to the next.
UNCACHED = {"ttlMs": 0, "cacheScope": "private"}


def answer(request_id: Json, result: JsonObject) -> JsonObject:
    return {"jsonrpc": "2.0", "id": request_id, "result": result}


def refusal(request_id: Json, code: int, message: str, **more: Json) -> JsonObject:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message, **more}}


def listed_tools(tools: Iterable[ToolSpec]) -> list[JsonObject]:
    """Clients refuse a whole list if one schema does not say that it describes an object."""
    listed = []
    for tool in tools:
        schema: JsonObject = {"properties": {}, **tool.schema, "type": "object"}
        entry: JsonObject = {"name": tool.name, "description": tool.description, "inputSchema": schema}
        if tool.writes is not None:
            entry["annotations"] = {"readOnlyHint": not tool.writes}
        listed.append(entry)
    return listed


def tool_result(body: JsonObject) -> JsonObject:
    """From what `tools_url` would answer. A result that was recorded from an MCP server goes back as it came."""
    failed = "result" not in body
    value = body["error"] if failed else body["result"]
    structured = parsed(value)
    if _is_a_tool_result(structured):
        return {**structured, "isError": failed or structured.get("isError") is True}
    result: JsonObject = {"content": [{"type": "text", "text": as_text(value)}], "isError": failed}
    if isinstance(structured, dict) and not failed:
        result["structuredContent"] = structured
    return result


def _is_a_tool_result(value: Json) -> bool:
    if not isinstance(value, dict) or not value.keys() <= {"content", "structuredContent", "isError"}:
        return False
    blocks = objects(value.get("content"))
    if not blocks or len(blocks) != len(value["content"]) or not isinstance(value.get("structuredContent", {}), dict):
        return False
    return all(block.get("type") == "text" and isinstance(block.get("text"), str) for block in blocks)
