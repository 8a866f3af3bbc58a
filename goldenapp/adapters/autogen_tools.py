"""Putting the fixtures in place of the tools of an AutoGen agent or team.

AutoGen has no public way to reach an agent's workbenches or a team's members, so its private names are read here. If
one is renamed, the trial is an error before any agent speaks.
"""

import asyncio
from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakSet

from autogen_agentchat.agents import AssistantAgent, MessageFilterAgent, SocietyOfMindAgent
from autogen_agentchat.teams import BaseGroupChat
from autogen_agentchat.tools import AgentTool, TeamTool
from autogen_core.models import CreateResult
from autogen_core.tools import TextResultContent, ToolResult, ToolSchema

from goldenapp.adapters.turns import BrokenTrial, Turn

_played: WeakSet[Any] = WeakSet()


@dataclass
class Router:
    turn: Turn
    keep: Collection[str]
    #: Those of every agent and team.
    names: set[str] = field(default_factory=set)
    assistants: list[AssistantAgent] = field(default_factory=list)
    #: The assistants that call tools until they have a reply. One that ends on a tool's result ran out of rounds.
    looping: set[str] = field(default_factory=set)
    #: Agents of other kinds, which act unseen.
    kept_agents: list[str] = field(default_factory=list)
    tools: set[str] = field(default_factory=set)
    #: The tools that are agents and really ran. Their own calls are in no message of this run.
    real_agent_tools: set[str] = field(default_factory=set)
    #: How many calls went to the fixtures.
    asked: int = 0
    #: Every model's, in order.
    replies: list[CreateResult] = field(default_factory=list)

    def is_real(self, name: str) -> bool:
        return not self.turn.tools_url or name in self.keep

    def route(self, member: Any) -> None:
        """Route an agent, or everyone in a team."""
        if member in _played:
            raise BrokenTrial(f"{member.name} has played before. Make every agent and team anew in the function.")
        _played.add(member)
        self.names.add(member.name)
        if hasattr(member, "_model_client"):
            member._model_client = _WatchedModel(member._model_client, self.replies)
        if isinstance(member, AssistantAgent):
            self.assistants.append(member)
            if member._max_tool_iterations > 1:
                self.looping.add(member.name)
            routed: list[Any] = [_RoutedWorkbench(workbench, self) for workbench in member._workbench]
            member._workbench = routed
        elif isinstance(member, BaseGroupChat):
            for participant in member._participants:
                self.route(participant)
        elif isinstance(member, SocietyOfMindAgent):
            self.route(member._team)
        elif isinstance(member, MessageFilterAgent):
            self.route(member._wrapped_agent)
        elif self.is_real(member.name):
            self.kept_agents.append(member.name)
        else:
            raise BrokenTrial(
                f"{member.name} is a {type(member).__name__}, which fixtures cannot stand in for, so it would really "
                "act. Leave it out, or name it in keep."
            )


@dataclass
class _WatchedModel:
    """Notes each reply, since no message says that one was cut short."""

    client: Any
    replies: list[CreateResult]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.client, name)

    async def create(self, *args: Any, **kwargs: Any) -> Any:
        reply = await self.client.create(*args, **kwargs)
        self.replies.append(reply)
        return reply

    async def create_stream(self, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        async for chunk in self.client.create_stream(*args, **kwargs):
            if isinstance(chunk, CreateResult):
                self.replies.append(chunk)
            yield chunk


@dataclass
class _RoutedWorkbench:
    """Offers the real workbench's tools, and answers them from the fixtures."""

    workbench: Any
    router: Router

    def __getattr__(self, name: str) -> Any:
        return getattr(self.workbench, name)

    async def list_tools(self) -> list[ToolSchema]:
        tools: list[ToolSchema] = await self.workbench.list_tools()
        self.router.tools.update(tool["name"] for tool in tools)
        return tools

    async def call_tool(self, name: str, arguments: Mapping[str, Any], **options: Any) -> Any:
        tool = next((tool for tool in getattr(self.workbench, "_tools", None) or () if _is_named(tool, name)), None)
        if self.router.is_real(name):
            if isinstance(tool, AgentTool | TeamTool):
                self.router.real_agent_tools.add(name)
            return await self.workbench.call_tool(name, arguments, **options)
        try:
            if tool:
                tool.args_type().model_validate(arguments)
            self.router.asked += 1
            text, failed = await asyncio.to_thread(self.router.turn.ask_for_text, name, arguments)
        except (ValueError, BrokenTrial) as error:
            # An agent waits for ever on a workbench that raises. The turn remembers that it is broken.
            text, failed = f"Error: {error}", True
        return ToolResult(name=name, result=[TextResultContent(content=text)], is_error=failed)


def _is_named(tool: Any, name: str) -> bool:
    return getattr(tool, "name", None) == name and hasattr(tool, "args_type")
