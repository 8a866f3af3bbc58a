"""An agent of the OpenAI Agents SDK. A copy is run, with its tools routed; the original is left as it is."""

import asyncio
import copy
import json
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache, wraps
from typing import Any

from agents import Agent, FunctionTool, Handoff, HandoffCallItem, RunContextWrapper, Runner, RunResult, ToolCallItem
from agents.tool import ToolOriginType
from openai.resources.chat.completions import AsyncCompletions

from goldenapp.adapters.turns import BrokenTrial, Turn, playing

#: Why each chat completion of this turn ended, by its id.
_endings: ContextVar[dict[str | None, str]] = ContextVar("golden_endings")


def from_agent(
    agent: Agent[Any],
    *,
    keep: Collection[str] = (),
    context: Callable[[dict[str, Any]], Any] | None = None,
    **run_options: Any,
) -> Callable[..., Awaitable[dict[str, Any]]]:
    """`keep` names tools that really run. `context` makes the run's context from the turn; the rest goes to `run`."""
    _watch_endings()

    async def play(**fields: Any) -> dict[str, Any]:
        history: list[Any] = list(_items(fields["messages"]))
        _endings.set({})
        with playing(fields["tools_url"]) as turn:
            router = _Router(turn, frozenset(keep))
            first = router.routed(agent) if turn.tools_url else agent
            result = await Runner.run(first, history, context=context(fields) if context else None, **run_options)
        return _transcript(result, router)

    return play


@cache
def _watch_endings() -> None:
    """Note each chat completion's `finish_reason`. The SDK drops it, and hands on half a reply as if it were whole."""
    real_create: Any = AsyncCompletions.create

    @wraps(real_create)
    async def create(*args: Any, **kwargs: Any) -> Any:
        completion = await real_create(*args, **kwargs)
        if (endings := _endings.get(None)) is not None and getattr(completion, "choices", None):
            endings[completion.id] = completion.choices[0].finish_reason
        return completion

    AsyncCompletions.create = create  # type: ignore[method-assign]


def _finish_reason(result: RunResult) -> str | None:
    """Of the last reply. For a model that is not called through OpenAI's client, only a spent limit shows it."""
    if not result.raw_responses:
        return None
    response, endings = result.raw_responses[-1], _endings.get()
    for item in response.output:
        completion_id = (getattr(item, "provider_data", None) or {}).get("response_id")
        if completion_id in endings:
            return endings[completion_id]
    limit = result.last_agent.model_settings.max_tokens
    return "length" if limit and response.usage.output_tokens >= limit else None


@dataclass
class _Router:
    turn: Turn
    keep: Collection[str]
    copies: dict[int, Agent[Any]] = field(default_factory=dict)

    def routed(self, agent: Agent[Any]) -> Agent[Any]:
        """Agents hand off in circles, so each is copied once."""
        if id(agent) not in self.copies:
            if agent.mcp_servers:
                raise BrokenTrial(f"{agent.name} has MCP servers, which fixtures cannot stand in for. Give it tools.")
            self.copies[id(agent)] = twin = agent.clone(tools=[self._tool(tool) for tool in agent.tools])
            twin.handoffs = [self.routed(to) if isinstance(to, Agent) else self._handoff(to) for to in agent.handoffs]
        return self.copies[id(agent)]

    @property
    def tools(self) -> set[str]:
        """Those of every agent that was copied, kept ones too."""
        return {tool.name for twin in self.copies.values() for tool in twin.tools}

    def real_agents(self, result: RunResult) -> list[str]:
        """The tools that are agents and really ran. Their own calls are in no item of this run."""
        items = [item for item in result.new_items if isinstance(item, ToolCallItem)]
        agents = [item for item in items if item.tool_origin and item.tool_origin.type == ToolOriginType.AGENT_AS_TOOL]
        names = {getattr(item.raw_item, "name", "") for item in agents}
        return sorted(name for name in names if name in self.keep or not self.turn.tools_url)

    def local_calls(self, result: RunResult) -> int:
        """Hand-offs, calls to kept tools, and calls to routed ones that stopped short of the fixtures."""
        known = self.tools
        calls = [item.raw_item for item in result.new_items if isinstance(item, ToolCallItem)]
        names = [getattr(call, "name", None) or getattr(call, "type", "").removesuffix("_call") for call in calls]
        handoffs = sum(isinstance(item, HandoffCallItem) for item in result.new_items)
        return handoffs + sum(name in known for name in names) - len(self.turn.steps)

    def _handoff(self, handoff: Handoff[Any, Any]) -> Handoff[Any, Any]:
        async def hand_over(context: RunContextWrapper[Any], arguments: str) -> Agent[Any]:
            return self.routed(await handoff.on_invoke_handoff(context, arguments))

        return replace(handoff, on_invoke_handoff=hand_over)

    def _tool(self, tool: Any) -> Any:
        if tool.name in self.keep:
            return tool
        if not isinstance(tool, FunctionTool):
            raise BrokenTrial(
                f"{tool.name} is no function tool, so it would really run. Remove it, or name it in keep."
            )

        async def invoke(context: Any, arguments: str) -> str:
            if (args := _object(arguments)) is None:
                return "Error: the arguments are not a JSON object."
            return (await asyncio.to_thread(self.turn.ask_for_text, tool.name, args))[0]

        twin = copy.copy(tool)
        twin.on_invoke_tool = invoke
        return twin


def _object(arguments: str) -> dict[str, Any] | None:
    try:
        args = json.loads(arguments or "{}")
    except ValueError:
        return None
    return args if isinstance(args, dict) else None


def _items(messages: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Chat messages as Responses items."""
    for message in messages:
        if message["role"] == "tool":
            yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}
        elif message["content"]:
            yield {"role": message["role"], "content": message["content"]}
        for call in message.get("tool_calls", ()):
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _transcript(result: RunResult, router: _Router) -> dict[str, Any]:
    usage = result.context_wrapper.usage
    said = [item for item in result.new_items if item.type != "tool_approval_item"]
    return {
        "messages": [item.to_input_item() for item in said],
        "stop_reason": "interrupted" if result.interruptions else "done",
        "finish_reason": _finish_reason(result),
        "usage": {
            "turns": len(result.raw_responses),
            "tokens": max(usage.total_tokens, usage.input_tokens + usage.output_tokens) or None,
        },
        "local_calls": router.local_calls(result),
        "routed_tools": sorted(router.tools.difference(router.keep)),
        "no_other_tools": True,
        "unread": [{"place": f"what the agent behind {name} called"} for name in router.real_agents(result)],
    }
