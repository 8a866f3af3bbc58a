"""Whether an admission run might reach an agent's real tools."""

from triage.core.cases.banned_tools import banned_tools
from triage.core.cases.case import CaseSpec
from triage.models.agents import Agent, AgentKind
from triage.queries.tools import project_catalogue


def admission_warning(agent: Agent, case: CaseSpec) -> str:
    """Blank if it is safe. The agent is expected to break the case's bans, so only calls that were seen count."""
    if agent.kind != AgentKind.HTTP:
        return ""
    doubted = banned_tools(case, project_catalogue(agent.project)).difference(agent.fixture_tools)
    if not doubted:
        return agent.warning
    names = ", ".join(sorted(doubted))
    if agent.warning:
        return f"{agent.warning} These might really run: {names}."
    return f"{agent.label} has not been seen to take these from fixtures, so they might really run: {names}."
