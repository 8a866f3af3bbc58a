"""What a graph's last messages really are: a structured answer, or a notice that a limit stopped the agent."""

import json
import re
from collections.abc import Collection
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage

from goldenapp.adapters.turns import as_text, to_json

#: How LangChain answers a call to the tool that `ToolStrategy` offers.
_OUTPUT_RESULT = re.compile(
    r"Returning structured response|Error: (Failed to parse structured output|Model incorrectly returned multiple)"
)
#: What its middleware says in the model's place.
_LIMIT_NOTICE = re.compile(r"Model call limits exceeded|(Tool|'.*' tool) call limit reached")


def stopped_by_a_limit(last: AIMessage) -> bool:
    return not last.response_metadata and bool(_LIMIT_NOTICE.match(last.text))


def with_structured_answer(messages: list[BaseMessage], answer: Any, real_tools: Collection[str]) -> list[BaseMessage]:
    """The messages with the answer as the last reply, if it came as a call. That call, and tries at it, ran no tool."""
    results = {message.tool_call_id: message.text for message in messages if isinstance(message, ToolMessage)}
    replies = [message for message in messages if isinstance(message, AIMessage)]
    calls = [call for reply in replies for call in reply.tool_calls if call["name"] not in real_tools]
    names = {call["name"] for call in calls if _gives(call, answer, results.get(call["id"] or "", ""))}
    ids = {call["id"] for call in calls if call["name"] in names}
    if not ids:
        return messages
    kept: list[BaseMessage] = []
    for message in messages:
        if isinstance(message, AIMessage):
            kept.append(_without_calls(message, ids))
        elif getattr(message, "tool_call_id", "") not in ids:
            kept.append(message)
    return [*kept, AIMessage(as_text(answer), response_metadata=replies[-1].response_metadata)]


def _gives(call: ToolCall, answer: Any, result: str) -> bool:
    if _OUTPUT_RESULT.match(result) or call["name"] == type(answer).__name__:
        return True
    # The app chose its own words for the result, and a schema with no class.
    return isinstance(answer, dict) and call["name"][:1].isupper() and call["args"] == json.loads(to_json(answer))


def _without_calls(reply: AIMessage, ids: Collection[str | None]) -> AIMessage:
    """A provider's own form of a call may stand in the content and in `additional_kwargs` too."""
    calls = [call for call in reply.tool_calls if call["id"] not in ids]
    if len(calls) == len(reply.tool_calls):
        return reply
    content = reply.content
    if isinstance(content, list):
        content = [part for part in content if isinstance(part, str) or part.get("call_id", part.get("id")) not in ids]
    return reply.model_copy(update={"content": content, "tool_calls": calls, "additional_kwargs": {}})
