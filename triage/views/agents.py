from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.agents import AgentSettings, make_current, save_agent
from triage.forms.agents import AgentForm
from triage.forms.base import cleaned
from triage.models.people import Role
from triage.queries.agents import get_agent, list_agents
from triage.views.base import BOTH, POST, Request, done, route


def agents(request: Request) -> HttpResponse:
    return render(request, "agents/list.html", {"agents": list_agents(request.project)})


def agent_edit(request: Request, pk: int | None = None) -> HttpResponse:
    agent = None if pk is None else get_agent(request.project, pk)
    if request.method == "POST":
        saved = save_agent(by=request.member, settings=AgentSettings(**cleaned(AgentForm(request.POST))), agent=agent)
        return done(request, request.project.url("agents"), f"{saved.name} was saved.")
    return render(
        request, "agents/edit.html", {"agent": agent, "form": AgentForm(initial=vars(agent) if agent else {})}
    )


def agent_current(request: Request, pk: int) -> HttpResponse:
    agent = get_agent(request.project, pk)
    make_current(by=request.member, agent=agent)
    return done(request, request.project.url("agents"), f"{agent.name} now stands for production.")


urlpatterns = [
    route("settings/agents/", agents),
    route("settings/agents/new/", agent_edit, Role.ADMIN, BOTH),
    route("settings/agents/<int:pk>/", agent_edit, Role.ADMIN, BOTH),
    route("settings/agents/<int:pk>/current/", agent_current, Role.ADMIN, POST),
]
