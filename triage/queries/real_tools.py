"""Whether a run might reach an agent's real tools. Each run that starts by itself asks here first."""

from collections.abc import Collection, Iterable

from triage.core.cases.banned_tools import banned_tools
from triage.core.cases.case import CaseSpec
from triage.models.agents import Agent, AgentKind
from triage.queries.tools import project_catalogue


def admission_warning(agent: Agent, case: CaseSpec) -> str:
    """Blank if it is safe. The agent is expected to break the case's bans, so only calls that were seen count."""
    return _warning(agent, [case], agent.fixture_tools)


def repeat_warning(agent: Agent, cases: Iterable[CaseSpec]) -> str:
    """The same for a schedule, or for confirming a fix.

    A right agent never calls a banned tool, and so is never seen to take it from fixtures. Here it is enough that
    a person has run a case that bans it.
    """
    return _warning(agent, cases, agent.cleared_tools)


def _warning(agent: Agent, cases: Iterable[CaseSpec], safe: Collection[str]) -> str:
    if agent.kind != AgentKind.HTTP:
        return ""
    catalogue = project_catalogue(agent.project)
    doubted = set()
    for case in cases:
        doubted |= banned_tools(case, catalogue).difference(safe)
    if not doubted:
        return agent.warning
    names = ", ".join(sorted(doubted))
    if agent.warning:
        return f"{agent.warning} These might really run: {names}."
    return f"{agent.label} has not been seen to take these from fixtures, so they might really run: {names}."
