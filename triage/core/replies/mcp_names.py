"""One tool under two names. Claude's Agent SDK knows the `refund` of the MCP server `shop` as `mcp__shop__refund`.

Its replies and sessions use the long name, and its calls reach the server under the short one. A call is graded under
whichever the case uses, or a ban on one would miss a call to the other.
"""

import re
from collections.abc import Collection
from dataclasses import replace

from triage.core.transcript import Transcript

_PREFIX = re.compile(r"mcp__.+?__(?=.)")


def served_name(tool: str) -> str:
    prefix = _PREFIX.match(tool)
    return tool[prefix.end() :] if prefix else tool


def known_name(tool: str, *known: Collection[str]) -> str:
    """The tool's name in the first of these collections that has it under either, or else the name as it is."""
    for names in known:
        if tool in names:
            return tool
        if served_name(tool) in names:
            return served_name(tool)
        if longer := sorted(name for name in names if served_name(name) == tool):
            return longer[0]
    return tool


def with_known_names(reply: Transcript, *known: Collection[str]) -> Transcript:
    messages = []
    for message in reply.messages:
        calls = tuple(replace(call, tool=known_name(call.tool, *known)) for call in message.calls)
        messages.append(replace(message, calls=calls))
    return replace(reply, messages=tuple(messages))
