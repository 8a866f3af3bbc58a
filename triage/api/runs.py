from typing import Annotated

from ninja import Query, Router
from pydantic import Field

from triage.actions.runs import (
    RunPlan,
    accept_jumps,
    cancel_run,
    plan_in_force,
    plan_newest,
    plan_release,
    rerun_failed,
    start_run,
)
from triage.actions.suites import start_suite
from triage.api.base import ApiRequest, Body, Paging
from triage.core.cases.case import MAX_TRIALS, Severity
from triage.core.errors import InvalidInput
from triage.core.results.gate import DEFAULT_TRIALS
from triage.core.results.report import trial_entry
from triage.core.values import JsonObject
from triage.models.people import Member
from triage.models.projects import Project
from triage.models.runs import Result, Run, RunStatus
from triage.queries.agents import get_agent
from triage.queries.cases import get_case, get_cases
from triage.queries.gate import project_gate
from triage.queries.history import breaks_of
from triage.queries.releases import get_release
from triage.queries.run_results import counts_by_intent
from triage.queries.runs import case_history, get_result, get_run, list_runs, run_report
from triage.queries.shares import waiting_for
from triage.queries.suites import agents_of, get_suite

router = Router(tags=["runs"])


class RunBody(Body):
    agent: Annotated[int | str | None, Field(description="Its name or id. A suite with one agent needs none.")] = None
    trials: Annotated[int, Field(ge=1, le=MAX_TRIALS)] = DEFAULT_TRIALS
    suite: Annotated[int | str | None, Field(description="Its name or id.")] = None
    release: str | None = None
    cases: list[str] | None = None
    in_force: Annotated[bool, Field(description="Run every case in force.")] = False
    block_at: Annotated[Severity | None, Field(description="Left out, it is the project's bar.")] = None
    min_score: Annotated[float | None, Field(ge=0, le=1)] = None
    cache: bool = False

    def start(self, by: Member) -> Run:
        if sum(part is not None for part in (self.suite, self.release, self.cases)) + self.in_force != 1:
            raise InvalidInput('Say what to run with one of "suite", "release", "cases" and "in_force".')
        if self.suite is not None:
            return self._start_suite(by, self.suite)
        if self.agent is None:
            raise InvalidInput('Say which "agent" to run, by its name or id.')
        settings = self.model_dump(include={"trials", "block_at", "min_score", "cache"})
        return start_run(by=by, agent=get_agent(by.project, self.agent), plan=self._plan(by.project), **settings)

    def _start_suite(self, by: Member, name_or_id: int | str) -> Run:
        suite = get_suite(by.project, name_or_id)
        if own := sorted(self.model_fields_set & {"block_at", "min_score", "cache"}):
            raise InvalidInput(f'"{own[0]}" is the suite\'s own setting. Leave it out, or change the suite.')
        if self.agent is None and len(agents_of(suite)) > 1:
            raise InvalidInput(f"This suite has several agents. Name one, or start all at /suites/{suite.pk}/runs.")
        agent = None if self.agent is None else get_agent(by.project, self.agent)
        trials = self.trials if "trials" in self.model_fields_set else None
        return start_suite(by=by, suite=suite, agent=agent, trials=trials)[0]

    def _plan(self, project: Project) -> RunPlan:
        if self.release is not None:
            return plan_release(get_release(project, self.release))
        if self.cases is not None:
            return plan_newest(get_cases(project, self.cases))
        return plan_in_force(project)


def run_json(run: Run) -> JsonObject:
    return {
        "id": run.pk,
        "status": run.status,
        "title": run.title,
        "agent": run.agent_label,
        "purpose": run.purpose,
        "suite": run.suite_id,
        "whole_set": run.whole_set,
        "scheduled": run.scheduled,
        "live": run.live,
        "rerun_of": run.rerun_of_id,
        "baseline": run.baseline_id,
        "trials_planned": run.trials_planned,
        "trials_done": run.trials_done,
        "created_at": run.created_at,
        "finished_at": run.finished_at,
        **run.decision,
    }


def started_json(run: Run) -> JsonObject:
    warning = "" if run.live else run.agent.warning
    return run_json(run) | {"warnings": [*filter(None, [warning]), *run.warnings]}


@router.post("/runs")
def start(request: ApiRequest, body: RunBody) -> JsonObject:
    return started_json(body.start(request.member))


@router.get("/gate")
def gate(request: ApiRequest) -> JsonObject:
    """The overview's gate: the set in force, on the current agent, at the project's bar."""
    answer: JsonObject = {"gate": None, "reasons": [], "outdated": [], "run": None}
    if found := project_gate(request.project):
        answer = {"gate": found.gate, "reasons": found.reasons, "outdated": found.outdated, "run": found.run.pk}
    return answer | {"block_at": request.project.block_at}


@router.get("/runs")
def runs(request: ApiRequest, paging: Query[Paging], suite: str = "") -> JsonObject:
    rows = list_runs(request.project)
    return paging.of(rows.filter(suite=get_suite(request.project, suite)) if suite else rows, run_json)


@router.get("/runs/{int:run_id}")
def run(request: ApiRequest, run_id: int) -> JsonObject:
    found = get_run(request.project, run_id)
    if found.status != RunStatus.FINISHED:
        return run_json(found) | {"waiting_for": waiting_for(found) or None}
    totals = {"counts": found.counts, **found.totals, "by_intent": counts_by_intent(found), "seconds": found.seconds}
    return run_json(found) | {"totals": totals} | run_report(found)


@router.post("/runs/{int:run_id}/rerun")
def rerun(request: ApiRequest, run_id: int) -> JsonObject:
    """Runs again the cases that did not pass. The new run's gate is never green."""
    return started_json(rerun_failed(by=request.member, run=get_run(request.project, run_id)))


@router.post("/runs/{int:run_id}/accept-jumps")
def accept(request: ApiRequest, run_id: int) -> JsonObject:
    """Makes a run whose gate a jump failed the baseline of its suite's next runs."""
    found = get_run(request.project, run_id)
    accept_jumps(by=request.member, run=found)
    return run_json(found)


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
        {
            "number": t.number,
            **trial_entry(t.grade_json, t.cached),
            "transcript": t.transcript_json,
            "raw_replies": t.raw_replies,
        }
        for t in result.trials.all()
    ]
    return _result_json(result) | {"case": result.spec.to_json(), "trials": details}


def _result_json(result: Result) -> JsonObject:
    return {
        "run": result.run_id,
        "version": result.version.number,
        "verdict": result.overall or None,
        "own_verdict": result.verdict or None,
        "passes_an_outage": result.passes_an_outage,
        "trials": result.verdicts,
        "agent": result.run.agent_label,
        "live": result.run.live,
        "cached_trials": result.trials_cached,
        "at": result.run.created_at,
    }


@router.get("/cases/{case_id}/history")
def history(request: ApiRequest, case_id: str, paging: Query[Paging]) -> JsonObject:
    """Newest first. `breaks` says, for each agent, in which run its latest stretch of failures began."""
    case = get_case(request.project, case_id)
    return paging.of(case_history(case), _result_json) | {"breaks": [one.to_json() for one in breaks_of(case)]}
