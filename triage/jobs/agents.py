"""From a stored agent to something that can be called."""

from triage.clients import agents
from triage.clients.http_agent import HttpAgent
from triage.models.agents import Agent


def client_for(agent: Agent) -> agents.Agent:
    return HttpAgent(agent.url)
