from typing import Annotated

from ninja import Query, Router
from pydantic import Field

from triage.actions.suites import SuiteSettings, delete_suite, save_suite, start_suite
from triage.api.base import ApiRequest, Paging
from triage.api.runs import run_json, started_json
from triage.core.values import JsonObject
from triage.models.suites import Suite
from triage.queries.agents import get_agent
from triage.queries.suites import get_suite, grid_cases, grid_keys, grid_rows, grid_runs, list_suites, state_of

router = Router(tags=["suites"])


class SuiteBody(SuiteSettings):
    agents: Annotated[list[int | str], Field(description="Their names or ids.", max_length=50)]


def _suite_json(suite: Suite) -> JsonObject:
    state = state_of(suite)
    return {
        "id": suite.pk,
        **{name: getattr(suite, name) for name in SuiteSettings.model_fields},
        "agents": [side.agent.name for side in state.sides],
        "next_run_at": suite.next_run_at,
        "skipped": suite.skipped,
        "warnings": [*filter(None, [state.fault]), *state.unscheduled],
        "last_runs": {side.agent.name: run_json(side.last) if side.last else None for side in state.sides},
    }


def _save(request: ApiRequest, body: SuiteBody, suite: Suite | None) -> JsonObject:
    agents = [get_agent(request.project, agent) for agent in body.agents]
    return _suite_json(save_suite(by=request.member, settings=body, agents=agents, suite=suite))


@router.get("/suites")
def suites(request: ApiRequest, paging: Query[Paging]) -> JsonObject:
    return paging.of(list_suites(request.project), _suite_json)


@router.post("/suites")
def add_suite(request: ApiRequest, body: SuiteBody) -> JsonObject:
    return _save(request, body, None)


@router.get("/suites/{suite}")
def read_suite(request: ApiRequest, suite: str) -> JsonObject:
    """By its name or id, here and below."""
    return _suite_json(get_suite(request.project, suite))


@router.put("/suites/{suite}")
def replace_suite(request: ApiRequest, suite: str, body: SuiteBody) -> JsonObject:
    return _save(request, body, get_suite(request.project, suite))


@router.delete("/suites/{suite}")
def remove_suite(request: ApiRequest, suite: str) -> JsonObject:
    delete_suite(by=request.member, suite=get_suite(request.project, suite))
    return {"deleted": True}


@router.post("/suites/{suite}/runs")
def run_suite(request: ApiRequest, suite: str) -> JsonObject:
    """Starts a run on each of its agents."""
    runs = start_suite(by=request.member, suite=get_suite(request.project, suite))
    return {"count": len(runs), "items": [started_json(run) for run in runs]}


@router.get("/suites/{suite}/grid")
def suite_grid(request: ApiRequest, suite: str, paging: Query[Paging], agent: str = "") -> JsonObject:
    """Each case's verdict in its last runs, oldest first."""
    runs = grid_runs(get_suite(request.project, suite), get_agent(request.project, agent) if agent else None)
    rows = grid_rows(runs, grid_keys(runs, paging.offset + paging.limit)[paging.offset :])
    items = [
        {"id": key, "results": [cell._asdict() | {"verdict": cell.verdict or None} for cell in cells]}
        for key, cells in rows.items()
    ]
    return {"runs": [run_json(run) for run in runs], "count": grid_cases(runs).count(), "items": items}
