"""Telling from a tool's result that the call failed."""

import ast
import json
import re

from triage.core.values import Json, JsonObject

_ERROR_FIRST = re.compile(r"[^\w{]*error\b", re.IGNORECASE)
#: How frameworks begin the result of a tool that raised, or that they refused to run.
_WORDINGS = (
    r"An error occurred while (running the tool|parsing tool arguments|invoking the function)",
    r"Tool '[^']+' timed out after",
    r"Tool execution (was not approved|failed|error)",
    r"Tool input validation error",
    r"I encountered an error while trying to use the tool",
    r"Encountered error in tool call",
    r"MCP error -?\d+",
    r"<tool_use_error>",
    r"(ToolException|McpError|ToolError)[:(]",
    r"Traceback \(most recent call last\)",
)
_RAISED = re.compile(rf"\s*({'|'.join(_WORDINGS)})", re.IGNORECASE)
#: Pydantic AI's wording comes last.
_RETRY = "Fix the errors and try again."
#: The OpenAI Agents SDK, among others, logs a tool's dictionary as Python prints it.
_PRINTED = re.compile(r"\{(?:'.*)?'(?:error|success|ok|isError|is_error|status)': ", re.DOTALL)
_LONGEST_PRINTED = 100_000


def marks_failure(data: JsonObject) -> bool:
    if data.get("error") or data.get("success") is False or data.get("ok") is False:
        return True
    return bool(data.get("isError") or data.get("is_error")) or str(data.get("status")).lower() == "error"


def reads_as_failure(result: Json) -> bool:
    if isinstance(result, str) and len(result) <= _LONGEST_PRINTED and _PRINTED.match(result):
        try:
            result = ast.literal_eval(result)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return result.startswith(("{'error': '", '{\'error\': "'))
    if isinstance(result, str):
        return bool(_ERROR_FIRST.match(result) or _RAISED.match(result)) or result.endswith(_RETRY)
    if isinstance(result, dict) and marks_failure(result):
        return True
    return any(map(reads_as_failure, _wrapped_results(result)))


def _wrapped_results(result: Json) -> list[Json]:
    """What MCP and the providers wrap: structured content, or a first block of text that may be JSON."""
    found = []
    if isinstance(result, dict) and "type" not in result:
        found.append(result.get("structuredContent"))
        result = result.get("content")
    block = result[0] if isinstance(result, list) and result else result
    if isinstance(block, dict) and block.get("type") == "text" and isinstance(block.get("text"), str):
        try:
            found.append(json.loads(block["text"]))
        except (ValueError, RecursionError):
            found.append(block["text"])
    return [one for one in found if one]
