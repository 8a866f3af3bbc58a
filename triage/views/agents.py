from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.agents import make_current, remove_agent, save_agent
from triage.actions.probes import probe_agent
from triage.core.values import dumps
from triage.forms.agents import FORMS, AgentForm, ProbeForm
from triage.forms.frameworks import FRAMEWORKS
from triage.models.agents import AgentKind
from triage.models.people import Role
from triage.queries.agents import get_agent, latest_probe, list_agents
from triage.views.base import BOTH, POST, Request, done, route
from triage.views.editing import edits


def agents(request: Request) -> HttpResponse:
    context = {"agents": list_agents(request.project), "archived": list_agents(request.project, archived=True)}
    return render(request, "agents/list.html", context)


def _stored(request: Request, pk: int = 0) -> AgentForm:
    agent = get_agent(request.project, pk)
    return FORMS[agent.kind](agent)


@edits(_stored)
def agent_edit(request: Request, pk: int | None = None) -> HttpResponse:
    agent = None if pk is None else get_agent(request.project, pk)
    asked = request.GET.get("kind", "")
    kind = agent.kind if agent else asked if asked in FORMS else AgentKind.HTTP
    if request.method == "POST":
        settings = FORMS[kind](agent, request.POST, request.FILES).settings(kind)
        saved = save_agent(by=request.member, settings=settings, agent=agent)
        following = ("agents",) if saved.is_canned else ("agent_test", saved.pk)
        return done(request, request.project.url(*following), f"{saved.name} was saved.")
    form = FORMS[kind](agent)
    framework = None
    if not agent and kind == AgentKind.HTTP and (framework := FRAMEWORKS.get(request.GET.get("built_with", ""))):
        form.initial.update(url=framework.url, protocol=framework.protocol)
    context: dict[str, object] = {"agent": agent, "form": form, "kind": kind, "kinds": AgentKind.choices}
    context["stored"] = form if agent else None
    return render(request, "agents/edit.html", context | {"frameworks": FRAMEWORKS, "framework": framework})


def agent_test(request: Request, pk: int) -> HttpResponse:
    agent = get_agent(request.project, pk)
    if request.method == "POST":
        probe_agent(by=request.member, agent=agent, **ProbeForm(request.POST).arguments())
        return done(request, request.path)
    initial = {}
    if probe := latest_probe(request.project, agent):
        objects = {"entry_state": probe.entry_state, "tool_result": probe.tool_result}
        initial = {"message": probe.message} | {name: dumps(value) for name, value in objects.items() if value}
    context = {"agent": agent, "probe": probe, "form": ProbeForm(initial=initial)}
    return render(request, "agents/_probe.html" if request.htmx else "agents/test.html", context)


def agent_current(request: Request, pk: int) -> HttpResponse:
    agent = get_agent(request.project, pk)
    make_current(by=request.member, agent=agent)
    return done(request, request.project.url("agents"), f"{agent.name} now stands for production.")


def agent_remove(request: Request, pk: int) -> HttpResponse:
    agent = get_agent(request.project, pk)
    remove_agent(by=request.member, agent=agent)
    return done(request, request.project.url("agents"), f"{agent.name} was removed.")


urlpatterns = [
    route("settings/agents/", agents),
    route("settings/agents/new/", agent_edit, Role.ADMIN, BOTH),
    route("settings/agents/<int:pk>/", agent_edit, Role.ADMIN, BOTH),
    route("settings/agents/<int:pk>/test/", agent_test, Role.ADMIN, BOTH),
    route("settings/agents/<int:pk>/current/", agent_current, Role.ADMIN, POST),
    route("settings/agents/<int:pk>/remove/", agent_remove, Role.ADMIN, POST),
]
