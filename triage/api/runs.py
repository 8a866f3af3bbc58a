from typing import Annotated

from django.http import Http404
from ninja import Query, Router
from pydantic import Field

from triage.actions.runs import Plan, cancel_run, plan_in_force, plan_newest, plan_release, start_run
from triage.api.base import ApiRequest, Body, Paging
from triage.core.case import MAX_TRIALS, Severity
from triage.core.errors import InvalidInput
from triage.core.gate import DEFAULT_TRIALS
from triage.core.values import JsonObject
from triage.models.projects import Project
from triage.models.runs import Result, Run, RunStatus
from triage.queries.agents import get_agent
from triage.queries.cases import get_case
from triage.queries.releases import get_release
from triage.queries.runs import case_history, get_result, get_run, list_runs, run_report

router = Router(tags=["runs"])


class RunBody(Body):
    agent: Annotated[int | str, Field(description="Its name or id.")]
    trials: Annotated[int, Field(ge=1, le=MAX_TRIALS)] = DEFAULT_TRIALS
    suite: int | str | None = None
    release: str | None = None
    cases: list[str] | None = None
    in_force: Annotated[bool, Field(description="Run every case in force.")] = False
    block_at: Severity = "medium"
    min_score: Annotated[float | None, Field(ge=0, le=1)] = None

    def plan(self, project: Project) -> Plan:
        if sum(part is not None for part in (self.suite, self.release, self.cases)) + self.in_force != 1:
            raise InvalidInput('Say what to run with one of "suite", "release", "cases" and "in_force".')
        if self.suite is not None:
            raise Http404(f'There is no suite "{self.suite}".')
        if self.release is not None:
            return plan_release(get_release(project, self.release))
        if self.cases is not None:
            return plan_newest([get_case(project, key) for key in self.cases])
        return plan_in_force(project)


def run_json(run: Run) -> JsonObject:
    return {
        "id": run.pk,
        "status": run.status,
        "title": run.title,
        "agent": run.agent_label,
        "purpose": run.purpose,
        "trials_planned": run.trials_planned,
        "trials_done": run.trials_done,
        "created_at": run.created_at,
        "finished_at": run.finished_at,
        **run.decision,
    }


@router.post("/runs")
def start(request: ApiRequest, body: RunBody) -> JsonObject:
    agent = get_agent(request.project, body.agent)
    run = start_run(
        by=request.member,
        agent=agent,
        plan=body.plan(request.project),
        trials=body.trials,
        block_at=body.block_at,
        min_score=body.min_score,
    )
    return run_json(run) | {"warnings": [agent.warning] if agent.warning else []}


@router.get("/runs")
def runs(request: ApiRequest, paging: Query[Paging]) -> JsonObject:
    return paging.of(list_runs(request.project), run_json)


@router.get("/runs/{int:run_id}")
def run(request: ApiRequest, run_id: int) -> JsonObject:
    found = get_run(request.project, run_id)
    return run_json(found) | (run_report(found) if found.status == RunStatus.FINISHED else {})


@router.post("/runs/{int:run_id}/cancel")
def cancel(request: ApiRequest, run_id: int) -> JsonObject:
    found = get_run(request.project, run_id)
    cancel_run(by=request.member, run=found)
    return run_json(found)


@router.get("/runs/{int:run_id}/cases/{case_id}")
def trials(request: ApiRequest, run_id: int, case_id: str) -> JsonObject:
    """One case in one run, with each trial's transcript and raw replies."""
    result = get_result(get_run(request.project, run_id), case_id)
    details = [
        {"number": t.number, **t.grade_json, "transcript": t.transcript_json, "raw_replies": t.raw_replies}
        for t in result.trials.all()
    ]
    return _result_json(result) | {"case": result.spec.to_json(), "trials": details}


def _result_json(result: Result) -> JsonObject:
    return {
        "run": result.run_id,
        "version": result.version.number,
        "verdict": result.verdict or None,
        "trials": result.verdicts,
        "agent": result.run.agent_label,
        "at": result.run.created_at,
    }


@router.get("/cases/{case_id}/history")
def history(request: ApiRequest, case_id: str, paging: Query[Paging]) -> JsonObject:
    return paging.of(case_history(get_case(request.project, case_id)), _result_json)
