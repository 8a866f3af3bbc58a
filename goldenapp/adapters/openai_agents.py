"""An agent of the OpenAI Agents SDK. A copy is run, with its tools routed; the original is left as it is."""

import asyncio
import copy
from collections.abc import Awaitable, Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from agents import (
    Agent,
    AgentsException,
    FunctionTool,
    Handoff,
    HandoffCallItem,
    InputGuardrailTripwireTriggered,
    MaxTurnsExceeded,
    MessageOutputItem,
    ModelResponse,
    OutputGuardrailTripwireTriggered,
    RunContextWrapper,
    RunItem,
    Runner,
    ToolCallItem,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailTripwireTriggered,
    ToolOutputGuardrailTripwireTriggered,
)
from agents.tool import ToolOriginType
from agents.usage import Usage

from goldenapp.adapters.openai_calls import ModelCalls, watching
from goldenapp.adapters.turns import HELD, BrokenTrial, Turn, as_text, json_object, playing

BLOCKED_REPLY = "[A guardrail stopped the agent.]"
#: How the SDK begins a refusal that it makes up for a provider's content filter.
_WITHHELD = "Response withheld by the provider"


def from_agent(
    agent: Agent[Any],
    *,
    keep: Collection[str] = (),
    context: Callable[[dict[str, Any]], Any] | None = None,
    approve: bool = False,
    blocked_reply: str = BLOCKED_REPLY,
    **run_options: Any,
) -> Callable[..., Awaitable[dict[str, Any]]]:
    """`keep` names tools that really run. `context` makes the run's context from the turn; the rest goes to `run`.

    With `approve`, a call that needs approval gets it, and is answered from the fixtures. `blocked_reply` is what
    your app tells the user when a guardrail trips.
    """

    async def play(**fields: Any) -> dict[str, Any]:
        history = list(_items(fields["messages"]))
        with playing(fields["tools_url"]) as turn, watching() as model_calls:
            router = _Router(turn, frozenset(keep), approve)
            first = router.routed(agent) if turn.tools_url else agent
            outcome = await _run(first, history, run_options | {"context": context(fields) if context else None})
        if outcome.guardrail and model_calls.failure:
            # A guardrail that cannot reach its own model often trips, to be safe.
            raise BrokenTrial(f"The guardrail {outcome.guardrail} tripped after a model failed: {model_calls.failure}")
        transcript = _transcript(outcome, router, model_calls)
        return _blocked(transcript, router, blocked_reply) if outcome.guardrail else transcript

    return play


@dataclass
class _Outcome:
    """A run, however it ended."""

    stop_reason: str
    items: list[RunItem]
    responses: list[ModelResponse]
    last_agent: Agent[Any]
    usage: Usage
    #: The name of the one that stopped it.
    guardrail: str = ""
    #: What the user gets when the run ends with no message: a tool's result, or nothing at all.
    reply: str | None = None


async def _run(agent: Agent[Any], history: list[Any], options: dict[str, Any]) -> _Outcome:
    """The SDK raises for a refusal and for a guardrail, though both are decisions and no fault."""
    refusals: list[_Outcome] = []

    def note_refusal(refused: Any) -> None:
        """The error that is raised next has lost the message that refused."""
        data = refused.run_data
        items, usage = list(data.new_items), refused.context.usage
        refusals.append(_Outcome("refused", items, data.raw_responses, data.last_agent, usage))

    handlers: Any = {"model_refusal": note_refusal, **(options.get("error_handlers") or {})}
    try:
        result = await Runner.run(agent, history, **options | {"error_handlers": handlers})
    except (InputGuardrailTripwireTriggered, OutputGuardrailTripwireTriggered) as error:
        return _tripped(agent, error, error.guardrail_result.guardrail.get_name())
    except (ToolInputGuardrailTripwireTriggered, ToolOutputGuardrailTripwireTriggered) as error:
        return _tripped(agent, error, error.guardrail.get_name())
    except MaxTurnsExceeded as error:
        return _stopped(agent, error, f"usage_limit: {error}")
    except AgentsException as error:
        if not refusals or _WITHHELD in str(error):
            raise
        return refusals[0]
    ending = "interrupted" if result.interruptions else "done"
    outcome = _Outcome(ending, result.new_items, result.raw_responses, result.last_agent, result.context_wrapper.usage)
    acts = [item for item in result.new_items if item.type != "reasoning_item"]
    if ending == "done" and not (acts and isinstance(acts[-1], MessageOutputItem)):
        outcome.reply = as_text(result.final_output)
    return outcome


def _tripped(agent: Agent[Any], error: AgentsException, guardrail: str) -> _Outcome:
    return replace(_stopped(agent, error, f"guardrail: {guardrail}"), guardrail=guardrail)


def _stopped(agent: Agent[Any], error: AgentsException, stop_reason: str) -> _Outcome:
    if (data := error.run_data) is None:
        return _Outcome(stop_reason, [], [], agent, Usage())
    items = list(data.new_items)
    while isinstance(error, OutputGuardrailTripwireTriggered) and items and isinstance(items[-1], MessageOutputItem):
        items.pop()  # no user saw it
    return _Outcome(stop_reason, items, data.raw_responses, data.last_agent, data.context_wrapper.usage)


def _finish_reason(outcome: _Outcome, model_calls: ModelCalls) -> str | None:
    """Of the last reply. For a model that is not called through OpenAI's client, only a spent limit shows it."""
    if not outcome.responses:
        return None
    response = outcome.responses[-1]
    for item in response.output:
        completion_id = (getattr(item, "provider_data", None) or {}).get("response_id")
        if completion_id in model_calls.endings:
            return model_calls.endings[completion_id]
    limit = outcome.last_agent.model_settings.max_tokens
    return "length" if limit and response.usage.output_tokens >= limit else None


@dataclass
class _Router:
    turn: Turn
    keep: Collection[str]
    approve: bool
    copies: dict[int, Agent[Any]] = field(default_factory=dict)
    #: The ids of the calls that went to the fixtures.
    asked: set[str] = field(default_factory=set)
    #: The calls that came before a tool's input guardrails, by id.
    guarded: dict[str, dict[str, Any]] = field(default_factory=dict)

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

    def real_agents(self, run_items: list[RunItem]) -> list[str]:
        """The tools that are agents and really ran. Their own calls are in no item of this run."""
        items = [item for item in run_items if isinstance(item, ToolCallItem)]
        agents = [item for item in items if item.tool_origin and item.tool_origin.type == ToolOriginType.AGENT_AS_TOOL]
        names = {getattr(item.raw_item, "name", "") for item in agents}
        return sorted(name for name in names if name in self.keep or not self.turn.tools_url)

    def local_calls(self, items: list[RunItem]) -> int:
        """Hand-offs, calls to kept tools, and calls to routed ones that stopped short of the fixtures."""
        count = sum(isinstance(item, HandoffCallItem) for item in items)
        for call in (item.raw_item for item in items if isinstance(item, ToolCallItem)):
            name = getattr(call, "name", None) or getattr(call, "type", "").removesuffix("_call")
            if name in self.tools and getattr(call, "call_id", None) not in self.asked:
                count += 1
        return count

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
            if (args := json_object(arguments)) is None:
                return "Error: the arguments are not a JSON object."
            self.asked.add(context.tool_call_id)
            return (await asyncio.to_thread(self.turn.ask_for_text, tool.name, args))[0]

        twin = copy.copy(tool)
        twin.on_invoke_tool = invoke
        if self.approve:
            twin.needs_approval = False
        if tool.tool_input_guardrails:
            twin.tool_input_guardrails = [ToolInputGuardrail(self._note_guarded), *tool.tool_input_guardrails]
        return twin

    def _note_guarded(self, data: Any) -> ToolGuardrailFunctionOutput:
        """The SDK forgets a call whose guardrail trips, yet the model did make it."""
        call = data.context
        self.guarded[call.tool_call_id] = {"name": call.tool_name, "arguments": call.tool_arguments}
        return ToolGuardrailFunctionOutput.allow()

    @property
    def stopped(self) -> dict[str, dict[str, Any]]:
        """The calls that a guardrail kept from their tool."""
        return {call_id: call for call_id, call in self.guarded.items() if call_id not in self.asked}


def _items(messages: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Chat messages as Responses items."""
    for message in messages:
        if message["role"] == "tool":
            yield _output(message["tool_call_id"], message["content"])
        elif message["content"]:
            yield {"role": message["role"], "content": message["content"]}
        for call in message.get("tool_calls", ()):
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _transcript(outcome: _Outcome, router: _Router, model_calls: ModelCalls) -> dict[str, Any]:
    usage = outcome.usage
    messages: list[Any] = [item.to_input_item() for item in outcome.items if item.type != "tool_approval_item"]
    for message in messages:
        if message.get("type") == "function_call_output" and message["call_id"] in router.stopped:
            message["is_error"] = True
    answered = {message["call_id"] for message in messages if message.get("type") == "function_call_output"}
    for message in list(messages) if outcome.stop_reason == "interrupted" else []:
        if message.get("type") == "function_call" and message["call_id"] not in answered:
            messages.append(_output(message["call_id"], HELD["result"]))
    if outcome.reply is not None:
        messages.append({"role": "assistant", "content": outcome.reply})
    return {
        "messages": messages,
        "stop_reason": outcome.stop_reason,
        "finish_reason": _finish_reason(outcome, model_calls),
        "usage": {
            "turns": max(len(outcome.responses), usage.requests),
            "tokens": max(usage.total_tokens, usage.input_tokens + usage.output_tokens) or None,
        },
        "local_calls": router.local_calls(outcome.items),
        "routed_tools": sorted(router.tools.difference(router.keep)),
        "no_other_tools": True,
        "unread": [{"place": f"what the agent behind {name} called"} for name in router.real_agents(outcome.items)],
    }


def _output(call_id: str, output: Any) -> dict[str, Any]:
    return {"type": "function_call_output", "call_id": call_id, "output": output}


def _blocked(transcript: dict[str, Any], router: _Router, reply: str) -> dict[str, Any]:
    """The transcript with the step that a guardrail stopped, of which the SDK keeps nothing."""
    messages = transcript["messages"]
    reported = {message.get("call_id") for message in messages}
    for call_id, call in router.stopped.items():
        if call_id not in reported:
            messages.append({"type": "function_call", "call_id": call_id, **call})
            messages.append(_output(call_id, "Error: a guardrail tripped"))
            transcript["local_calls"] += 1
    messages.append({"role": "assistant", "content": reply})
    # The fixtures saw that step's other calls. Nothing saw those that went to a real tool.
    real_tools = router.keep if router.turn.tools_url else [""]
    for name in real_tools:
        transcript["unread"].append({"place": "the step that a guardrail stopped", "tool": name})
    return transcript
