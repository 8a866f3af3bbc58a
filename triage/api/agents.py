from typing import Annotated, Literal

from ninja import Query, Router
from pydantic import Field

from triage.actions.agents import MAX_CONCURRENCY, AgentSettings, make_current, save_agent
from triage.api.base import ApiRequest, Body, Paging
from triage.core.values import JsonObject
from triage.models.agents import Agent
from triage.queries.agents import get_agent, list_agents

router = Router(tags=["agents"])


class AgentBody(Body):
    name: Annotated[str, Field(min_length=1, max_length=100)]
    kind: Literal["http"] = "http"
    url: str
    version: Annotated[str, Field(max_length=100)] = ""
    concurrency: Annotated[int, Field(ge=1, le=MAX_CONCURRENCY)] = 4
    timeout: Annotated[float, Field(gt=0, le=3600)] = 120

    @property
    def settings(self) -> AgentSettings:
        return AgentSettings(**self.model_dump(exclude={"kind"}))


def _agent_json(agent: Agent) -> JsonObject:
    shown = ("id", "name", "kind", "url", "version", "concurrency", "timeout", "is_current", "takes_fixtures")
    return {name: getattr(agent, name) for name in shown}


@router.get("/agents")
def agents(request: ApiRequest, paging: Query[Paging]) -> JsonObject:
    return paging.of(list_agents(request.project), _agent_json)


@router.post("/agents")
def add(request: ApiRequest, body: AgentBody) -> JsonObject:
    return _agent_json(save_agent(by=request.member, settings=body.settings))


@router.put("/agents/{int:agent_id}")
def change(request: ApiRequest, agent_id: int, body: AgentBody) -> JsonObject:
    agent = get_agent(request.project, agent_id)
    return _agent_json(save_agent(by=request.member, settings=body.settings, agent=agent))


@router.post("/agents/{int:agent_id}/current")
def set_current(request: ApiRequest, agent_id: int) -> JsonObject:
    agent = get_agent(request.project, agent_id)
    make_current(by=request.member, agent=agent)
    return _agent_json(agent)
