from typing import Annotated

from ninja import Query, Router
from pydantic import Field

from triage.actions.judge import remove_judge, save_judge
from triage.actions.probes import probe_judge
from triage.actions.reviewer_findings import record_finding
from triage.api.agents import probe_json
from triage.api.base import ApiRequest, Body, Paging
from triage.core.cases import expect
from triage.core.connections.settings import ModelSettings
from triage.core.values import JsonObject
from triage.models.people import Role
from triage.models.reviewer_findings import Finding
from triage.queries.agents import latest_probe
from triage.queries.judge import agreement, judge_of
from triage.queries.reviewer_findings import findings_in, get_trial, reviewed_decision
from triage.queries.runs import get_run

router = Router(tags=["judge"])


class JudgeBody(Body):
    options: Annotated[JsonObject, Field(description='Model settings, with at least "model".')]
    url: str = ""
    api_key: Annotated[str | None, Field(description='Left out, the stored one is kept; "" removes it.')] = None
    timeout: Annotated[float, Field(gt=0, le=3600)] = 120


class FindingBody(Body):
    case: str
    trial: Annotated[int, Field(ge=1, lt=2**31)]
    criterion: str
    finding: expect.Finding
    reason: str = ""


@router.get("/judge")
def judge(request: ApiRequest) -> JsonObject:
    """The judge, or null, and how often reviewers have agreed with each version of it."""
    stored = judge_of(request.project)
    shown = ("label", "url", "options", "timeout", "secret_names") if request.member.is_admin else ("label",)
    return {
        "judge": stored and {name: getattr(stored, name) for name in shown},
        "agreement": agreement(request.project),
    }


@router.put("/judge")
def set_judge(request: ApiRequest, body: JudgeBody) -> JsonObject:
    save_judge(by=request.member, model=ModelSettings.from_json(body.options), **body.model_dump(exclude={"options"}))
    return judge(request)


@router.delete("/judge")
def unset_judge(request: ApiRequest) -> JsonObject:
    remove_judge(by=request.member)
    return judge(request)


@router.post("/judge/test")
def start_judge_test(request: ApiRequest) -> JsonObject:
    return probe_json(probe_judge(by=request.member))


@router.get("/judge/test")
def latest_judge_test(request: ApiRequest) -> JsonObject:
    request.member.require(Role.ADMIN)
    return probe_json(latest_probe(request.project, None))


def _finding_json(finding: Finding) -> JsonObject:
    place = {"case": finding.trial.result.key, "trial": finding.trial.number, "by": finding.by.username}
    shown = ("criterion", "finding", "reason", "judge_finding", "judge", "superseded", "created_at")
    return place | {name: getattr(finding, name) for name in shown}


@router.post("/runs/{int:run_id}/findings")
def add_finding(request: ApiRequest, run_id: int, body: FindingBody) -> JsonObject:
    trial = get_trial(get_run(request.project, run_id), body.case, body.trial)
    return _finding_json(record_finding(by=request.member, trial=trial, **body.model_dump(exclude={"case", "trial"})))


@router.get("/runs/{int:run_id}/findings")
def findings(request: ApiRequest, run_id: int, paging: Query[Paging]) -> JsonObject:
    """Reviewers' findings, and what the gate would be with them. The run's own gate never changes."""
    run = get_run(request.project, run_id)
    decision = reviewed_decision(run)
    return paging.of(findings_in(run), _finding_json) | {"gate_with_findings": decision and decision.gate}
