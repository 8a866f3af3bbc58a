"""An agent or a team of AutoGen's AgentChat. Both remember what they are told, so each turn gets new ones."""

import asyncio
import inspect
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import dataclass
from typing import Any

from autogen_agentchat.base import TaskResult
from autogen_agentchat.messages import (
    BaseChatMessage,
    HandoffMessage,
    StructuredMessage,
    TextMessage,
    ThoughtEvent,
    ToolCallExecutionEvent,
    ToolCallRequestEvent,
    ToolCallSummaryMessage,
)
from autogen_agentchat.teams import Swarm
from autogen_core import CancellationToken, FunctionCall
from autogen_core.models import (
    AssistantMessage,
    FunctionExecutionResult,
    FunctionExecutionResultMessage,
    LLMMessage,
    SystemMessage,
    UserMessage,
)

from goldenapp.adapters.autogen_tools import Router
from goldenapp.adapters.turns import as_text, marked_tools, playing

#: Nothing says when a trial has ended, so the oldest conversations are forgotten.
_CONVERSATIONS_KEPT = 1024
#: How the stop reasons begin of the conditions that end a team in the middle of its work.
_SPENT = ("Token usage limit reached", "Timeout of ")


@dataclass
class _Paused:
    """A team between two turns of a conversation."""

    state: Mapping[str, Any]
    last_message: Any


def from_autogen(build: Callable[..., Any], *, keep: Collection[str] = ()) -> Callable[..., Awaitable[dict[str, Any]]]:
    """`build` makes a new agent or team, and gets any field of the turn that it names, such as `entry_state`.

    It may be async, or an async context manager. `keep` names tools, and agents of other kinds, that really run.
    """
    if not callable(build):
        raise TypeError("from_autogen takes a function that makes a new agent or team, so that trials share nothing.")
    paused: OrderedDict[str, _Paused] = OrderedDict()

    async def play(**fields: Any) -> dict[str, Any]:
        conversation = fields.get("conversation_id")
        before = paused.pop(conversation, None) if conversation else None
        async with AsyncExitStack() as stack:
            turn = stack.enter_context(playing(fields["tools_url"]))
            team = await _built(build, fields, stack)
            router = Router(turn, frozenset(keep))
            router.route(team)
            if before:
                await team.load_state(before.state)
            else:
                await _tell_history(router, fields["messages"][:-1])
            result = await _run(team, _task(team, fields["input"], before, router))
            state = await team.save_state()
        if conversation:
            paused[conversation] = _Paused(state, result.messages[-1] if result.messages else None)
            if len(paused) > _CONVERSATIONS_KEPT:
                paused.popitem(last=False)
        return _transcript(result, router)

    return play


async def _built(build: Callable[..., Any], fields: dict[str, Any], stack: AsyncExitStack) -> Any:
    named = inspect.signature(build).parameters
    made = build(**{name: value for name, value in fields.items() if name in named})
    if isinstance(made, AbstractAsyncContextManager):
        return await stack.enter_async_context(made)
    return await made if inspect.isawaitable(made) else made


async def _tell_history(router: Router, chat: list[dict[str, Any]]) -> None:
    """Each agent is told directly. As part of the task, an old "TERMINATE" would end the run before it began."""
    for agent in router.assistants:
        for message in _model_messages(chat, agent.name):
            await agent.model_context.add_message(message)


def _model_messages(chat: list[dict[str, Any]], speaker: str) -> Iterator[LLMMessage]:
    tools: dict[str, str] = {}
    for message in chat:
        content = message["content"]
        if message["role"] == "system":
            yield SystemMessage(content=content)
        elif message["role"] == "user":
            yield UserMessage(content=content, source="user")
        elif message["role"] == "tool":
            call_id = message["tool_call_id"]
            result = FunctionExecutionResult(content=content, name=tools[call_id], call_id=call_id)
            yield FunctionExecutionResultMessage(content=[result])
        elif message.get("tool_calls"):
            calls = [FunctionCall(id=call["id"], **call["function"]) for call in message["tool_calls"]]
            tools |= {call.id: call.name for call in calls}
            yield AssistantMessage(content=calls, thought=content, source=speaker)
        else:
            yield AssistantMessage(content=content, source=speaker)


def _task(team: Any, text: str, before: _Paused | None, router: Router) -> BaseChatMessage:
    """A swarm that handed off to the user goes on only when the user hands back."""
    last = before.last_message if before else None
    if isinstance(team, Swarm) and isinstance(last, HandoffMessage) and last.target not in router.names:
        return HandoffMessage(content=text, source=last.target, target=last.source)
    return TextMessage(content=text, source="user")


async def _run(team: Any, task: BaseChatMessage) -> TaskResult:
    """A team talks on when its caller is cancelled, as at a trial's timeout. Only its token stops it."""
    token = CancellationToken()
    run = asyncio.ensure_future(team.run(task=task, cancellation_token=token, output_task_messages=False))
    try:
        result: TaskResult = await asyncio.shield(run)
    except asyncio.CancelledError:
        token.cancel()
        raise
    return result


def _stop_reason(result: TaskResult, router: Router) -> str:
    reason = result.stop_reason or "done"
    if any(sign in reason for sign in _SPENT):
        return f"usage_limit: {reason}"
    last = result.messages[-1] if result.messages else None
    if isinstance(last, ToolCallSummaryMessage) and last.source in router.looping:
        return f"{reason}, at max_tool_iterations"
    return reason


def _transcript(result: TaskResult, router: Router) -> dict[str, Any]:
    messages = _messages(result)
    calls = sum(len(message.get("calls", ())) for message in messages)
    counts = [reply.usage.prompt_tokens + reply.usage.completion_tokens for reply in router.replies]
    cut_short = [reply.finish_reason for reply in router.replies if reply.finish_reason in ("length", "content_filter")]
    is_counted = not router.kept_agents
    return {
        "messages": messages,
        "calls": [] if router.turn.tools_url else router.turn.steps,
        "stop_reason": _stop_reason(result, router),
        "finish_reason": cut_short[0] if cut_short else None,
        "usage": {"turns": len(counts), "tokens": sum(counts) if all(counts) else None} if is_counted else {},
        "local_calls": calls - router.asked,
        "routed_tools": sorted({*router.tools, *marked_tools(router.turn)}.difference(router.keep)),
        "no_other_tools": not router.kept_agents,
        "unread": [{"place": f"what the agent behind {name} called"} for name in sorted(router.real_agent_tools)],
    }


def _messages(result: TaskResult) -> list[dict[str, Any]]:
    """What every agent said and called, in order."""
    messages: list[dict[str, Any]] = []
    calls: dict[tuple[str, str], dict[str, Any]] = {}
    thoughts: dict[str, str] = {}
    events = list(result.messages)
    last_words = events[-1].to_text().strip(" .!*\n") if events else ""
    if f"Text '{last_words}' mentioned" in (result.stop_reason or ""):
        events.pop()  # a bare "TERMINATE" is the stop reason, and no reply
    for event in events:
        # AutoGen calls it a thought when the model says something beside its calls.
        said_before = thoughts.pop(event.source, None)
        if isinstance(event, ThoughtEvent):
            thoughts[event.source] = event.content
        elif isinstance(event, ToolCallRequestEvent):
            messages.append({"role": "assistant", "content": said_before, "calls": []})
            for call in event.content:
                calls[event.source, call.id] = {"tool": call.name, "args": call.arguments}
                messages[-1]["calls"].append(calls[event.source, call.id])
        elif isinstance(event, ToolCallExecutionEvent):
            for outcome in event.content:
                calls[event.source, outcome.call_id] |= {"result": outcome.content, "failed": bool(outcome.is_error)}
        elif isinstance(event, StructuredMessage):
            messages.append({"role": "assistant", "content": as_text(event.content)})
        elif _is_said(event, is_last=event is events[-1]):
            messages.append({"role": "assistant", "content": event.to_text()})
    return messages


def _is_said(event: Any, *, is_last: bool) -> bool:
    """A hand-off's text is AutoGen's own. A summary only repeats results, unless it is all that the user gets."""
    if isinstance(event, ToolCallSummaryMessage):
        return is_last
    return isinstance(event, BaseChatMessage) and not isinstance(event, HandoffMessage)
