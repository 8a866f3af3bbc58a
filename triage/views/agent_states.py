"""The buttons in the list of agents that archive one, bring it back, and say whether it has tools."""

from django.http import HttpResponse

from triage.actions.agents import archive_agent, bring_back_agent, set_has_no_tools
from triage.models.people import Role
from triage.queries.agents import get_agent
from triage.views.base import POST, Request, done, route


def agent_archive(request: Request, pk: int) -> HttpResponse:
    agent = get_agent(request.project, pk)
    archive_agent(by=request.member, agent=agent)
    return done(request, request.project.url("agents"), f"{agent.name} was archived. Its runs are kept.")


def agent_bring_back(request: Request, pk: int) -> HttpResponse:
    agent = get_agent(request.project, pk)
    bring_back_agent(by=request.member, agent=agent)
    return done(request, request.project.url("agents"), f"{agent.name} is back in use.")


def agent_no_tools(request: Request, pk: int) -> HttpResponse:
    agent = get_agent(request.project, pk)
    set_has_no_tools(by=request.member, agent=agent, has_no_tools="has_no_tools" in request.POST)
    if agent.has_no_tools:
        return done(request, request.project.url("agents"), f"{agent.name} has no tools, so a schedule may start it.")
    return done(request, request.project.url("agents"), f"Test the connection to {agent.name} before it is scheduled.")


urlpatterns = [
    route("settings/agents/<int:pk>/archive/", agent_archive, Role.ADMIN, POST),
    route("settings/agents/<int:pk>/bring-back/", agent_bring_back, Role.ADMIN, POST),
    route("settings/agents/<int:pk>/no-tools/", agent_no_tools, Role.ADMIN, POST),
]
