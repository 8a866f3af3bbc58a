from django.db.models import QuerySet

from triage.models.agents import Agent, AgentKind
from triage.models.probes import Probe
from triage.models.projects import Project
from triage.queries.lookup import one


def list_agents(project: Project, *, archived: bool = False) -> QuerySet[Agent]:
    """Those in use, or else those that are archived."""
    return project.agents.filter(stands_for_ci=False, is_archived=archived).order_by("-is_current", "name")


def current_agent(project: Project) -> Agent | None:
    return project.agents.filter(is_current=True).first()


def recorded_trials(agent: Agent) -> dict[str, int] | None:
    """How many trials a recording holds of each case. None for any other kind of agent."""
    return dict(agent.canned.values_list("key", "count")) if agent.kind == AgentKind.RECORDED else None


def latest_probe(project: Project, agent: Agent | None) -> Probe | None:
    """The last test of an agent, or with None of the judge."""
    return Probe.objects.filter(project=project, agent=agent).first()


def get_agent(project: Project, name_or_id: str | int) -> Agent:
    """An archived one too, since its history is still read."""
    filters = {"pk": name_or_id} if isinstance(name_or_id, int) else {"name": name_or_id}
    return one(project.agents.filter(stands_for_ci=False), f'agent "{name_or_id}"', **filters)
