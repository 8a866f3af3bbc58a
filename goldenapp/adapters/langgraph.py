"""A compiled LangGraph graph as an agent.

A graph may keep tools in closures and nodes of its own, where none could find them. So they are caught where every
LangChain tool passes, in `BaseTool.run`. Outside a trial it does what it always did.
"""

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, wraps
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage, convert_to_messages
from langchain_core.tools import BaseTool
from pydantic import BaseModel, ValidationError

from goldenapp.adapters.turns import Turn, current_turn, marked_tools, playing


@dataclass
class _Routing:
    keep: Collection[str] = ()
    #: The ids of calls whose arguments did not suit the tool's schema.
    rejected: set[str | None] = field(default_factory=set)
    #: The calls that went to a real tool, each with its id if it has one.
    real: list[dict[str, Any]] = field(default_factory=list)


_routing: ContextVar[_Routing] = ContextVar("golden_routing")


def from_graph(
    graph: Any, *, keep: Collection[str] = (), state: Callable[[dict[str, Any]], dict[str, Any]] | None = None
) -> Callable[..., Awaitable[dict[str, Any]]]:
    """`keep` names tools that really run, such as hand-offs. `state` gives further graph state from the turn."""
    _route_tools()

    async def agent(**turn: Any) -> dict[str, Any]:
        sent = convert_to_messages([message | {"id": str(uuid.uuid4())} for message in turn["messages"]])
        # The whole history is sent each time, so a checkpointer must not add its own.
        config = {"configurable": {"thread_id": str(uuid.uuid4())}}
        _routing.set(routing := _Routing(frozenset(keep)))
        with playing(turn["tools_url"]) as played:
            result = await graph.ainvoke({**(state(turn) if state else {}), "messages": sent}, config)
        old = {message.id for message in sent}
        added = [message for message in convert_to_messages(result["messages"]) if message.id not in old]
        routed = {*_listed_tools(graph), *marked_tools(played), *(step["tool"] for step in played.steps)}
        transcript = _transcript(added, routing, played, interrupted="__interrupt__" in result)
        # A LangChain tool is seen wherever it is called, even one that no node lists.
        return transcript | {"routed_tools": sorted(routed.difference(keep)), "no_other_tools": True}

    return agent


def _listed_tools(graph: Any) -> Iterator[str]:
    for node in getattr(graph, "nodes", {}).values():
        runnable = getattr(node, "bound", None)
        yield from getattr(runnable, "tools_by_name", ())
        yield from _listed_tools(runnable)


def _unreported(calls: list[ToolCall], routing: _Routing, turn: Turn) -> list[dict[str, Any]]:
    """The real calls that no message shows, because a node or a subgraph made them by itself."""
    reported = {(call["id"], call["name"]) for call in calls}
    steps = [step for step in routing.real if (step["id"], step["tool"]) not in reported]
    if turn.tools_url:
        return steps
    tools = {step["tool"] for step in routing.real}
    return steps + [step for step in turn.steps if step["tool"] not in tools]


def _transcript(added: list[BaseMessage], routing: _Routing, turn: Turn, *, interrupted: bool) -> dict[str, Any]:
    replies = [message for message in added if isinstance(message, AIMessage)]
    unknown = {m.tool_call_id for m in added if isinstance(m, ToolMessage) and "is not a valid tool" in str(m.content)}
    calls = [call for reply in replies for call in reply.tool_calls]
    local = sum(call["name"] in routing.keep or call["id"] in routing.rejected | unknown for call in calls)
    counts = [reply.usage_metadata["total_tokens"] for reply in replies if reply.usage_metadata]
    ending = replies[-1].response_metadata if replies else {}
    steps = _unreported(calls, routing, turn)
    return {
        "messages": [message.model_dump() for message in added],
        "steps": steps,
        "stop_reason": "interrupted" if interrupted else ending.get("finish_reason") or ending.get("stop_reason"),
        "usage": {"tokens": sum(counts)} if counts and len(counts) == len(replies) else {},
        "local_calls": local + len(steps) + sum(len(reply.invalid_tool_calls) for reply in replies),
    }


@cache
def _route_tools() -> None:
    real_run, real_arun = BaseTool.run, BaseTool.arun

    @wraps(real_run)
    def run(self: BaseTool, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        if turn := _stubbing(self):
            return _answer(turn, self, tool_input, kwargs.get("tool_call_id"))
        _note_real_call(self, tool_input, kwargs.get("tool_call_id"))
        return real_run(self, tool_input, *args, **kwargs)

    @wraps(real_arun)
    async def arun(self: BaseTool, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        if turn := _stubbing(self):
            return await asyncio.to_thread(_answer, turn, self, tool_input, kwargs.get("tool_call_id"))
        _note_real_call(self, tool_input, kwargs.get("tool_call_id"))
        return await real_arun(self, tool_input, *args, **kwargs)

    BaseTool.run, BaseTool.arun = run, arun  # type: ignore[method-assign]


def _stubbing(tool: BaseTool) -> Turn | None:
    turn = current_turn(tool.name)
    return turn if turn and turn.tools_url and tool.name not in _routing.get(_Routing()).keep else None


def _note_real_call(tool: BaseTool, given: Any, call_id: str | None) -> None:
    if current_turn(tool.name) and (routing := _routing.get(None)):
        routing.real.append({"id": call_id, "tool": tool.name, "args": _from_the_model(tool, given)})


def _answer(turn: Turn, tool: BaseTool, given: Any, call_id: str | None) -> Any:
    args = _from_the_model(tool, given)
    if isinstance(schema := tool.tool_call_schema, type) and issubclass(schema, BaseModel) and tool.args_schema:
        try:
            schema.model_validate(args)
        except ValidationError:
            _routing.get(_Routing()).rejected.add(call_id)
            raise
    if call_id is None:
        return turn.ask(tool.name, args)
    text, failed = turn.ask_for_text(tool.name, args)
    return ToolMessage(text, tool_call_id=call_id, name=tool.name, status="error" if failed else "success")


def _from_the_model(tool: BaseTool, given: Any) -> dict[str, Any]:
    """Without the state, store and runtime that the graph injects."""
    if not isinstance(given, dict):
        return {next(iter(tool.args), "input"): given}
    injected = {*getattr(tool.args_schema, "model_fields", ()), *getattr(tool, "_injected_args_keys", ())}
    return {name: value for name, value in given.items() if name in tool.args or name not in injected}
