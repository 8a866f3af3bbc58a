"""An agent of Pydantic AI.

One agent may run another from a tool, a validator or a hook. So every run that starts within a trial is given the
capability that routes its tools, in `Agent.iter`. Outside a trial that does what it always did.
"""

from collections.abc import Awaitable, Callable, Collection
from functools import cache, wraps
from typing import Any

from pydantic_ai import Agent, DeferredToolRequests, capture_run_messages
from pydantic_ai.capabilities import ReinjectSystemPrompt
from pydantic_ai.exceptions import ContentFilterError, UsageLimitExceeded
from pydantic_ai.messages import (
    BaseToolCallPart,
    BaseToolReturnPart,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    RetryPromptPart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from goldenapp.adapters.pydantic_ai_tools import Router, Routing, current_routing
from goldenapp.adapters.turns import HELD, as_text, current_turn, marked_tools, playing


def from_pydantic_ai(
    agent: Any,
    *,
    keep: Collection[str] = (),
    deps: Callable[[dict[str, Any]], Any] | None = None,
    approve: bool = False,
    **run_options: Any,
) -> Callable[..., Awaitable[dict[str, Any]]]:
    """`keep` names tools that really run. `deps` makes the run's dependencies from the turn; the rest goes to `run`.

    With `approve`, a call that needs approval gets it, and is answered from the fixtures.
    """
    _route_runs()

    async def play(**fields: Any) -> dict[str, Any]:
        options = run_options | _conversation(fields["messages"], run_options)
        if deps:
            options["deps"] = deps(fields)
        with playing(fields["tools_url"]) as turn, capture_run_messages() as messages:
            routing = Routing(turn, frozenset(keep), approve)
            token = current_routing.set(routing)
            try:
                stop_reason, reply = await _run(agent, options, messages)
            finally:
                current_routing.reset(token)
        added = [message for message in messages if message.run_id and message.run_id == routing.run_id]
        return _transcript(added, routing, stop_reason, reply)

    return play


@cache
def _route_runs() -> None:
    real_iter: Any = Agent.iter

    @wraps(real_iter)
    def routed_iter(self: Agent[Any, Any], *args: Any, **kwargs: Any) -> Any:
        if current_turn("A Pydantic AI agent") and (routing := current_routing.get(None)):
            kwargs["capabilities"] = [*(kwargs.get("capabilities") or ()), Router(routing)]
        return real_iter(self, *args, **kwargs)

    Agent.iter = routed_iter  # type: ignore[method-assign]


def _conversation(chat: list[dict[str, Any]], run_options: dict[str, Any]) -> dict[str, Any]:
    """Chat messages as the arguments of `run`."""
    history: list[ModelMessage] = []
    instructions = []
    tools: dict[str, str] = {}
    for message in chat[:-1]:
        if message["role"] == "system":
            instructions.append(message["content"])
        elif message["role"] == "user":
            history.append(ModelRequest([UserPromptPart(message["content"])]))
        elif message["role"] == "tool":
            call_id = message["tool_call_id"]
            history.append(ModelRequest([ToolReturnPart(tools[call_id], message["content"], call_id)]))
        else:
            parts: list[Any] = [TextPart(message["content"])] if message["content"] else []
            for call in message.get("tool_calls", ()):
                tools[call["id"]] = call["function"]["name"]
                parts.append(ToolCallPart(call["function"]["name"], call["function"]["arguments"], call["id"]))
            history.append(ModelResponse(parts))
    arguments: dict[str, Any] = {"user_prompt": chat[-1]["content"], "message_history": history}
    if history:
        # Given a history, Pydantic AI takes the agent's system prompt to be in it already.
        arguments["capabilities"] = [*(run_options.get("capabilities") or ()), ReinjectSystemPrompt()]
    if instructions:
        own = run_options.get("instructions") or []
        arguments["instructions"] = [*(own if isinstance(own, list | tuple) else [own]), *instructions]
    return arguments


async def _run(agent: Any, options: dict[str, Any], messages: list[ModelMessage]) -> tuple[str, str | None]:
    """The stop reason, and the reply that the user gets, if there is one."""
    try:
        output = (await agent.run(**options)).output
    except UsageLimitExceeded as error:
        return f"usage_limit: {error}", None
    except ContentFilterError:
        refusal = (getattr(messages[-1], "provider_details", None) or {}).get("refusal")
        if not refusal:
            raise
        return "refused", refusal
    if isinstance(output, DeferredToolRequests):
        return "interrupted", None
    return "done", None if output is None else as_text(output)


def _transcript(added: list[ModelMessage], routing: Routing, stop_reason: str, reply: str | None) -> dict[str, Any]:
    responses = [message for message in added if isinstance(message, ModelResponse)]
    outcomes = _outcomes(added)
    messages, local_calls, reported = [], 0, set()
    for response in responses:
        calls = []
        for part in response.parts:
            if isinstance(part, BaseToolCallPart) and part.tool_name not in routing.output_tools:
                unanswered = HELD if stop_reason == "interrupted" else {}
                calls.append({"tool": part.tool_name, "args": part.args} | outcomes.get(part.tool_call_id, unanswered))
                local_calls += part.tool_call_id not in routing.asked
                reported.add(part.tool_call_id)
        # Text with no call is an output: either a validator sent it back, or `reply` is what became of it.
        if calls or (response.text and response.tool_calls):
            messages.append({"role": "assistant", "content": response.text, "calls": calls})
    if reply is not None or not messages:
        messages.append({"role": "assistant", "content": reply})
    steps = [step for step in routing.real if step["id"] not in reported]
    finish_reason = responses[-1].finish_reason if responses and stop_reason != "refused" else None
    counts = [response.usage.total_tokens for response in responses]
    return {
        "messages": messages,
        "steps": steps,
        "calls": [] if routing.turn.tools_url else routing.turn.steps,
        "stop_reason": stop_reason,
        "finish_reason": "incomplete" if finish_reason == "error" else finish_reason,
        "usage": {"turns": len(responses), "tokens": sum(counts) + routing.inner_tokens if all(counts) else None},
        "local_calls": local_calls + len(steps),
        "routed_tools": sorted({*routing.tools, *marked_tools(routing.turn)}.difference(routing.keep)),
        "no_other_tools": True,
    }


def _outcomes(messages: list[ModelMessage]) -> dict[str, dict[str, Any]]:
    """Each call's result, by the call's id."""
    outcomes: dict[str, dict[str, Any]] = {}
    for message in messages:
        for part in message.parts:
            if isinstance(part, BaseToolReturnPart):
                outcomes[part.tool_call_id] = {"result": part.model_response_str(), "failed": part.outcome != "success"}
            elif isinstance(part, RetryPromptPart):
                outcomes[part.tool_call_id] = {"result": part.model_response(), "failed": True}
    return outcomes
