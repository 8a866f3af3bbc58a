from typing import Annotated, Literal

from django.http import Http404
from ninja import Query, Router
from pydantic import Field

from triage.actions.agents import (
    MAX_CONCURRENCY,
    AgentSettings,
    archive_agent,
    bring_back_agent,
    make_current,
    remove_agent,
    save_agent,
)
from triage.actions.connections import key_as_secrets
from triage.actions.probes import probe_agent
from triage.api.base import ApiRequest, Body, Paging
from triage.core.connections.settings import HttpShape, ModelSettings
from triage.core.errors import InvalidInput
from triage.core.values import JsonObject
from triage.models.agents import Agent
from triage.models.people import Member, Role
from triage.models.probes import Probe
from triage.queries.agents import get_agent, latest_probe, list_agents

router = Router(tags=["agents"])

_KINDS_WITH = {
    "url": ("http", "model"),
    "options": ("http", "model"),
    "tools_backend": ("http", "model"),
    "secret_headers": ("http",),
    "has_no_tools": ("http",),
    "api_key": ("model",),
    "file": ("replay", "recorded"),
}


class AgentBody(Body):
    name: Annotated[str, Field(min_length=1, max_length=100)]
    kind: Literal["http", "model", "replay", "recorded"] = "http"
    url: str = ""
    version: Annotated[str, Field(max_length=100)] = ""
    concurrency: Annotated[int, Field(ge=1, le=MAX_CONCURRENCY)] = 4
    timeout: Annotated[float, Field(gt=0, le=3600)] = 120
    options: Annotated[JsonObject, Field(description="A request template and reply paths, or model settings.")] = {}
    secret_headers: Annotated[dict[str, str] | None, Field(description="Left out, the stored ones are kept.")] = None
    api_key: Annotated[str | None, Field(description='Left out, the stored one is kept; "" removes it.')] = None
    file: Annotated[str | None, Field(description="The text of a script or a recording.")] = None
    tools_backend: Annotated[str | None, Field(description='Left out, the stored URL is kept; "" removes it.')] = None
    has_no_tools: Annotated[bool | None, Field(description="Lets a schedule start it. Left out, it is kept.")] = None

    @property
    def settings(self) -> AgentSettings:
        if odd := [name for name, kinds in _KINDS_WITH.items() if getattr(self, name) and self.kind not in kinds]:
            raise InvalidInput(f'An agent of kind "{self.kind}" takes no "{odd[0]}".')
        is_model = self.kind == "model"
        return AgentSettings(
            **self.model_dump(include={"name", "kind", "url", "version", "concurrency", "timeout", "tools_backend"}),
            options=ModelSettings.from_json(self.options) if is_model else HttpShape.from_json(self.options),
            secrets=key_as_secrets(self.api_key) if is_model else self.secret_headers,
            has_no_tools=self.has_no_tools,
            file=None if self.file is None else self.file.encode(),
        )


class ProbeBody(Body):
    message: str
    entry_state: JsonObject = {}
    tool_result: JsonObject = {}


def _agent_json(member: Member, agent: Agent) -> JsonObject:
    shown = ("id", "name", "kind", "url", "version", "concurrency", "timeout", "is_current", "takes_fixtures")
    for_admins = ("options", "secret_names") if member.is_admin else ()
    state = ("is_live", "tools_backend", "has_no_tools", "is_archived")
    return {name: getattr(agent, name) for name in (*shown, *state, *for_admins)}


def probe_json(probe: Probe | None) -> JsonObject:
    if probe is None:
        raise Http404("This connection has not been tested since it last changed.")
    return {"status": "finished" if probe.outcome else "queued", **(probe.outcome or {})}


@router.get("/agents")
def agents(request: ApiRequest, paging: Query[Paging], archived: bool = False) -> JsonObject:
    return paging.of(list_agents(request.project, archived=archived), lambda agent: _agent_json(request.member, agent))


@router.post("/agents")
def add(request: ApiRequest, body: AgentBody) -> JsonObject:
    return _agent_json(request.member, save_agent(by=request.member, settings=body.settings))


@router.put("/agents/{int:agent_id}")
def change(request: ApiRequest, agent_id: int, body: AgentBody) -> JsonObject:
    agent = get_agent(request.project, agent_id)
    return _agent_json(request.member, save_agent(by=request.member, settings=body.settings, agent=agent))


@router.delete("/agents/{int:agent_id}")
def remove(request: ApiRequest, agent_id: int) -> JsonObject:
    remove_agent(by=request.member, agent=get_agent(request.project, agent_id))
    return {"id": agent_id}


@router.post("/agents/{int:agent_id}/current")
def set_current(request: ApiRequest, agent_id: int) -> JsonObject:
    agent = get_agent(request.project, agent_id)
    make_current(by=request.member, agent=agent)
    return _agent_json(request.member, agent)


@router.post("/agents/{int:agent_id}/archive")
def archive(request: ApiRequest, agent_id: int) -> JsonObject:
    agent = get_agent(request.project, agent_id)
    archive_agent(by=request.member, agent=agent)
    return _agent_json(request.member, agent)


@router.delete("/agents/{int:agent_id}/archive")
def bring_back(request: ApiRequest, agent_id: int) -> JsonObject:
    agent = get_agent(request.project, agent_id)
    bring_back_agent(by=request.member, agent=agent)
    return _agent_json(request.member, agent)


@router.post("/agents/{int:agent_id}/test")
def start_test(request: ApiRequest, agent_id: int, body: ProbeBody) -> JsonObject:
    return probe_json(probe_agent(by=request.member, agent=get_agent(request.project, agent_id), **body.model_dump()))


@router.get("/agents/{int:agent_id}/test")
def latest_test(request: ApiRequest, agent_id: int) -> JsonObject:
    request.member.require(Role.ADMIN)
    return probe_json(latest_probe(request.project, get_agent(request.project, agent_id)))
