"""The capability that answers a Pydantic AI run's tools from the fixtures, whichever toolset they come from."""

import asyncio
from collections.abc import Collection
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_ai import ApprovalRequired, RunContext, ToolDefinition
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.toolsets import AbstractToolset, ApprovalRequiredToolset, CombinedToolset, WrapperToolset

from goldenapp.adapters.turns import ToolError, Turn, as_text

#: Pydantic AI's own tools, which only show the model further tools.
_OWN_KINDS = ("tool-search", "capability-load")
_GATE = "golden_gate_"


@dataclass
class Routing:
    """One turn's calls, in the agent's own run and in any that it starts."""

    turn: Turn
    keep: Collection[str]
    approve: bool
    #: That of the agent's own run.
    run_id: str | None = None
    tools: set[str] = field(default_factory=set)
    #: The tools by which a model gives its output. They are no calls.
    output_tools: set[str] = field(default_factory=set)
    #: The ids of the calls that went to the fixtures.
    asked: set[str] = field(default_factory=set)
    #: The calls that went to a real tool, each with its id.
    real: list[dict[str, Any]] = field(default_factory=list)
    #: What the runs that the agent started have used.
    inner_tokens: int = 0

    def is_real(self, tool: str) -> bool:
        return not self.turn.tools_url or tool in self.keep


current_routing: ContextVar[Routing] = ContextVar("golden_pydantic_ai_routing")


@dataclass
class Router(AbstractCapability[Any]):
    routing: Routing
    #: The toolsets that ask for approval. They ask as they run a tool, which is now never reached.
    gates: list[ApprovalRequiredToolset[Any]] = field(default_factory=list)

    def get_ordering(self) -> CapabilityOrdering:
        """The agent's own hooks still see each call."""
        return CapabilityOrdering(position="innermost")

    async def before_run(self, ctx: RunContext[Any]) -> None:
        self.routing.run_id = self.routing.run_id or ctx.run_id

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        """The same toolsets, with a mark on each tool that is behind a gate. The mark outlasts any renaming."""
        if isinstance(toolset, CombinedToolset):
            return replace(toolset, toolsets=[self.get_wrapper_toolset(inner) for inner in toolset.toolsets])
        if not isinstance(toolset, WrapperToolset):
            return toolset
        inner = self.get_wrapper_toolset(toolset.wrapped)
        if isinstance(toolset, ApprovalRequiredToolset):
            inner = inner.prepared(_marking(f"{_GATE}{len(self.gates)}"))
            self.gates.append(toolset)
        return toolset if inner is toolset.wrapped else replace(toolset, wrapped=inner)

    async def prepare_tools(self, ctx: RunContext[Any], tool_defs: list[ToolDefinition]) -> list[ToolDefinition]:
        """A tool that the app would run outside the agent is answered like any other."""
        routing, prepared = self.routing, []
        for tool in tool_defs:
            routing.tools.add(tool.name)
            is_answered = tool.kind == "external" or (tool.kind == "unapproved" and routing.approve)
            prepared.append(replace(tool, kind="function") if is_answered and not routing.is_real(tool.name) else tool)
        return prepared

    async def prepare_output_tools(self, ctx: RunContext[Any], tool_defs: list[ToolDefinition]) -> list[ToolDefinition]:
        self.routing.output_tools.update(tool.name for tool in tool_defs)
        return tool_defs

    async def before_model_request(self, ctx: RunContext[Any], request_context: Any) -> Any:
        for tool in request_context.model_request_parameters.native_tools:
            if tool.kind != "tool_search" and not self.routing.is_real(tool.kind):
                self.routing.turn.spoil(f"The provider would really run {tool.kind}. Remove it, or name it in keep.")
        return request_context

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: Any, response: ModelResponse
    ) -> ModelResponse:
        if ctx.run_id != self.routing.run_id:
            self.routing.inner_tokens += response.usage.total_tokens
        return response

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: Any, handler: Any
    ) -> Any:
        routing = self.routing
        if tool_def.tool_kind in _OWN_KINDS:
            return await handler(args)
        if routing.is_real(call.tool_name):
            routing.real.append({"id": call.tool_call_id, "tool": call.tool_name, "args": call.args})
            return await handler(args)
        if not (routing.approve or ctx.tool_call_approved) and self._needs_approval(ctx, tool_def, args):
            raise ApprovalRequired
        routing.asked.add(call.tool_call_id)
        try:
            result = await asyncio.to_thread(routing.turn.ask, call.tool_name, call.args_as_dict())
        except ToolError as error:
            raise ToolFailed(str(error)) from None
        # Pydantic AI counts a call as it runs the tool, and `tool_calls_limit` must hold as it does in production.
        ctx.usage.tool_calls += 1
        return result

    def _needs_approval(self, ctx: RunContext[Any], tool: ToolDefinition, args: Any) -> bool:
        for number, gate in enumerate(self.gates):
            name = (tool.metadata or {}).get(f"{_GATE}{number}")
            if name and gate.approval_required_func(ctx, replace(tool, name=name), args):
                return True
        return False

    async def wrap_output_process(self, ctx: RunContext[Any], *, output_context: Any, output: Any, handler: Any) -> Any:
        """An output function is a tool whose result ends the run. One that takes the model's text only rewords it."""
        name = output_context.function_name
        if not name or output_context.mode == "text":
            return await handler(output)
        call = output_context.tool_call
        args = call.args_as_dict() if call else output
        if self.routing.is_real(name):
            self.routing.real.append({"id": None, "tool": name, "args": args})
            return await handler(output)
        try:
            return as_text(await asyncio.to_thread(self.routing.turn.ask, name, args))
        except ToolError as error:
            return f"Error: {error}"


def _marking(mark: str) -> Any:
    """Notes under `mark` the name that a tool has here."""

    def prepare(ctx: RunContext[Any], tools: list[ToolDefinition]) -> list[ToolDefinition]:
        return [replace(tool, metadata={**(tool.metadata or {}), mark: tool.name}) for tool in tools]

    return prepare
