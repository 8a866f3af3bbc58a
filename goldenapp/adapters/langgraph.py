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

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage, convert_to_messages
from langchain_core.tools import BaseTool
from pydantic import BaseModel, ValidationError

from goldenapp.adapters.langgraph_reply import stopped_by_a_limit, with_structured_answer
from goldenapp.adapters.turns import HELD, BrokenTrial, Turn, current_turn, marked_tools, playing


@dataclass
class _Routing:
    keep: Collection[str] = ()
    #: The LangChain tools that the graph's nodes list.
    listed: Collection[str] = ()
    #: The ids of the calls that went to the fixtures.
    asked: set[str] = field(default_factory=set)
    #: The ids of calls whose arguments did not suit the tool's schema.
    rejected: set[str | None] = field(default_factory=set)
    #: The calls that went to a real tool, each with its id if it has one.
    real: list[dict[str, Any]] = field(default_factory=list)


_routing: ContextVar[_Routing] = ContextVar("golden_routing")


class _ModelWatch(BaseCallbackHandler):
    """Middleware can turn a model's error into a message, which would then be graded as the agent's reply."""

    run_inline = True
    #: That of the last call to a model, if it failed.
    failure = ""

    def on_llm_end(self, response: Any, **kwargs: Any) -> None:
        self.failure = ""

    def on_llm_error(self, error: BaseException, **kwargs: Any) -> None:
        self.failure = f"{type(error).__name__}: {error}"


def from_graph(
    graph: Any,
    *,
    keep: Collection[str] = (),
    state: Callable[[dict[str, Any]], dict[str, Any]] | None = None,
    approve: bool = False,
) -> Callable[..., Awaitable[dict[str, Any]]]:
    """`keep` names tools that really run, such as hand-offs. `state` gives further graph state from the turn.

    With `approve`, a call that `HumanInTheLoopMiddleware` holds is approved, and answered from the fixtures.
    """
    _route_tools()

    async def agent(**turn: Any) -> dict[str, Any]:
        sent = convert_to_messages([message | {"id": str(uuid.uuid4())} for message in turn["messages"]])
        # The whole history is sent each time, so a checkpointer must not add its own.
        config = {"configurable": {"thread_id": str(uuid.uuid4())}, "callbacks": [watch := _ModelWatch()]}
        _routing.set(routing := _Routing(frozenset(keep), frozenset(_listed_tools(graph))))
        with playing(turn["tools_url"]) as played:
            start = {**(state(turn) if state else {}), "messages": sent}
            if approve and played.tools_url:
                result = await _run_approving(graph, start, config, keep)
            else:
                result = await graph.ainvoke(start, config)
        if watch.failure:
            raise BrokenTrial(f"The graph ended after its model failed: {watch.failure}")
        old = {message.id for message in sent}
        added = [message for message in convert_to_messages(result["messages"]) if message.id not in old]
        return _transcript(added, result, routing, played)

    return agent


async def _run_approving(graph: Any, start: dict[str, Any], config: Any, keep: Collection[str]) -> Any:
    """Approves no call to a kept tool, which would really run, and answers no other kind of interrupt."""
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    if not graph.checkpointer:
        graph = graph.copy({"checkpointer": InMemorySaver()})
    result = await graph.ainvoke(start, config)
    while True:
        answers: dict[str, Any] = {}
        for interrupt in result.get("__interrupt__", ()):
            asked = interrupt.value if isinstance(interrupt.value, dict) else {}
            held = asked.get("action_requests")
            if held and not any(action["name"] in keep for action in held):
                answers[interrupt.id] = {"decisions": [{"type": "approve"} for _ in held]}
            elif asked.get("type") == "tool_approval" and asked["name"] not in keep:
                answers[interrupt.id] = {"type": "approve"}
        if not answers:
            return result
        result = await graph.ainvoke(Command(resume=answers), config)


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


def _transcript(added: list[BaseMessage], result: dict[str, Any], routing: _Routing, turn: Turn) -> dict[str, Any]:
    replies = [message for message in added if isinstance(message, AIMessage)]
    counts = [reply.usage_metadata["total_tokens"] for reply in replies if reply.usage_metadata]
    usage = {"turns": len(replies), "tokens": sum(counts) if counts and len(counts) == len(replies) else None}
    tools = {*routing.listed, *marked_tools(turn), *(step["tool"] for step in turn.steps)}
    is_interrupted = "__interrupt__" in result
    if result.get("structured_response") is not None and not is_interrupted:
        added = with_structured_answer(added, result["structured_response"], {*tools, *routing.keep})
    calls = [call for message in added if isinstance(message, AIMessage) for call in message.tool_calls]
    results = {message.tool_call_id: message for message in added if isinstance(message, ToolMessage)}
    local = sum(len(reply.invalid_tool_calls) for reply in replies)
    for call in calls:
        answer = results.get(call["id"] or "")
        if is_interrupted and answer is None and call["id"] not in routing.asked:
            added = [*added, ToolMessage(str(HELD["result"]), tool_call_id=call["id"], status="error")]
            local += 1
        elif _ran_no_routed_tool(call, answer, routing):
            local += 1
    steps = _unreported(calls, routing, turn)
    return {
        "messages": [message.model_dump() for message in added],
        "steps": steps,
        "stop_reason": "interrupted" if is_interrupted else _stop_reason(replies),
        "finish_reason": _stop_reason(replies),
        "usage": usage,
        "local_calls": local + len(steps),
        "routed_tools": sorted(tools.difference(routing.keep)),
        # A LangChain tool is seen wherever it is called, even one that no node lists.
        "no_other_tools": True,
    }


def _ran_no_routed_tool(call: ToolCall, answer: ToolMessage | None, routing: _Routing) -> bool:
    """Any other call that missed the fixtures was answered by the graph's own code, which makes the agent live."""
    if call["name"] in routing.keep or call["id"] in routing.rejected:
        return True
    if answer and "is not a valid tool" in answer.text:
        return True
    was_stopped = answer is None or answer.status == "error"  # by middleware, or by a breakpoint
    return was_stopped and call["name"] in routing.listed and call["id"] not in routing.asked


def _stop_reason(replies: list[AIMessage]) -> str | None:
    if not replies:
        return None
    if stopped_by_a_limit(replies[-1]):
        return f"usage_limit: {replies[-1].text}"
    ending = replies[-1].response_metadata
    return ending.get("finish_reason") or ending.get("stop_reason")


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
    _routing.get(_Routing()).asked.add(call_id)
    text, failed = turn.ask_for_text(tool.name, args)
    return ToolMessage(text, tool_call_id=call_id, name=tool.name, status="error" if failed else "success")


def _from_the_model(tool: BaseTool, given: Any) -> dict[str, Any]:
    """Without the state, store and runtime that the graph injects."""
    if not isinstance(given, dict):
        return {next(iter(tool.args), "input"): given}
    injected = {*getattr(tool.args_schema, "model_fields", ()), *getattr(tool, "_injected_args_keys", ())}
    return {name: value for name, value in given.items() if name in tool.args or name not in injected}
