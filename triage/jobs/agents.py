"""From a stored agent to something that can be called."""

from django.conf import settings

from triage.clients import agents
from triage.clients.http_agent import HttpAgent
from triage.clients.model_agent import ModelAgent, replay_agent
from triage.clients.models import model_at
from triage.clients.recorded_agent import RecordedAgent
from triage.core.cases.catalogue import Catalogue
from triage.core.transcript import Message
from triage.models.agents import Agent, AgentKind
from triage.models.connections import API_KEY
from triage.runner.fixed_address import FixedAddress
from triage.runner.fixture_server import ToolsAddress


def client_for(agent: Agent, catalogue: Catalogue | None = None) -> agents.AgentClient:
    """`catalogue` holds the tools that a model is offered."""
    if not agent.is_canned:
        return connected_client(agent, catalogue or {})
    canned = dict(agent.canned.values_list("key", "entries"))
    if agent.kind == AgentKind.RECORDED:
        return RecordedAgent(canned)
    return replay_agent({key: list(map(Message.from_json, replies)) for key, replies in canned.items()})


def tools_address(agent: Agent | None = None) -> ToolsAddress:
    fixed = None
    if agent and agent.kind == AgentKind.HTTP and agent.shape.mcp_port:
        fixed = FixedAddress(agent.shape.mcp_port, agent.shape.mcp_by_header)
    return ToolsAddress(settings.TOOLS_HOST, settings.TOOLS_PORTS, settings.TOOLS_URL, fixed)


def connected_client(agent: Agent, catalogue: Catalogue) -> HttpAgent | ModelAgent:
    if agent.kind == AgentKind.HTTP:
        return HttpAgent(agent.url, shape=agent.shape, secret_headers=agent.open_secrets())
    model = model_at(agent.url, agent.model_settings, agent.open_secrets().get(API_KEY, ""))
    return ModelAgent(model, agent.model_settings, catalogue)
