"""One tool under two names. Claude's Agent SDK knows the `refund` of the MCP server `shop` as `mcp__shop__refund`.

Its replies and sessions use the long name, and its calls reach the server under the short one. A call is graded under
whichever the checks use, or a ban on one would miss a call to the other.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from triage.core.cases.catalogue import ToolSpec
from triage.core.transcript import Message

_PREFIX = re.compile(r"mcp__.+?__(?=.)")


def short_name(tool: str) -> str:
    prefix = _PREFIX.match(tool)
    return tool[prefix.end() :] if prefix else tool


def known_name(tool: str, *known: Collection[str]) -> str:
    """The tool's name in the first of these collections that has it under either, or else the name as it is."""
    for names in known:
        if tool in names:
            return tool
        if short_name(tool) in names:
            return short_name(tool)
        longer = [name for name in names if name.endswith(tool) and short_name(name) == tool]
        if len(set(longer)) == 1:
            return longer[0]
    return tool


def with_known_names(messages: Sequence[Message], *known: Collection[str]) -> tuple[Message, ...]:
    renamed = []
    for message in messages:
        names = [known_name(call.tool, *known) for call in message.calls]
        if names != [call.tool for call in message.calls]:
            calls = tuple(replace(call, tool=name) for call, name in zip(message.calls, names, strict=True))
            message = replace(message, calls=calls)
        renamed.append(message)
    return tuple(renamed)


def as_served(tools: Iterable[ToolSpec]) -> list[ToolSpec]:
    """Each tool once, under its short name, since the client adds the rest.

    Two servers' tools of one name keep their long names, or a call to one could be taken for a call to the other.
    """
    by_name = {tool.name: tool for tool in tools}
    servers_with = Counter(short_name(name) for name in by_name if short_name(name) != name)
    served = {}
    for name, tool in by_name.items():
        short = short_name(name)
        if servers_with[short] > 1:
            served[name] = tool
        else:
            # What the server itself lists says more than what was learnt from sessions.
            served[short] = replace(by_name.get(short, tool), name=short)
    return [served[name] for name in sorted(served)]
