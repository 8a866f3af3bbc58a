from django.db.models import QuerySet

from triage.models.agents import Agent
from triage.models.projects import Project
from triage.queries.lookup import one


def list_agents(project: Project) -> QuerySet[Agent]:
    return project.agents.order_by("-is_current", "name")


def current_agent(project: Project) -> Agent | None:
    return project.agents.filter(is_current=True).first()


def get_agent(project: Project, name_or_id: str | int) -> Agent:
    filters = {"pk": name_or_id} if isinstance(name_or_id, int) else {"name": name_or_id}
    return one(project.agents.all(), f'agent "{name_or_id}"', **filters)
