from dataclasses import asdict

from ninja import Query, Router, Status

from triage.actions.set_health import request_measurement, save_targets
from triage.actions.set_review import confirm_case, keep_case
from triage.api.base import ApiRequest, Body, Paging
from triage.api.cases import case_json
from triage.core.cases.case import Severity
from triage.core.set_health.review import STEP_OF, STEPS, Kind
from triage.core.values import JsonObject
from triage.models.projects import Project
from triage.models.set_health import Concern
from triage.queries.cases import get_case
from triage.queries.set_upkeep.last_measured import (
    Health,
    health_of,
    last_reviewed,
    named_intents,
    uncovered_modes,
    uncovered_tools,
)
from triage.queries.set_upkeep.monthly_review import ReviewItem, concerns_in, describer
from triage.queries.set_upkeep.proofs import unproven_in

router = Router(tags=["set health"])


class TargetsBody(Body):
    fewest: int = 20
    most: int = 50
    stale_days: int = 30


class SeenBody(Body):
    version: int


class ConfirmBody(SeenBody):
    severity: Severity
    reason: str = ""


def _figures_json(project: Project, health: Health) -> JsonObject:
    figures = health.figures
    return figures.model_dump(mode="json") | {
        "uncovered_tools": [tool.name for tool in uncovered_tools(project, figures)],
        "uncovered_modes": [{"id": mode.pk, "name": mode.name} for mode in uncovered_modes(project, figures)],
        "intents": [
            one.model_dump() | {"name": name, "thin": one.is_thin} for name, one in named_intents(project, figures)
        ],
    }


def _item_json(item: ReviewItem) -> JsonObject:
    concern = item.concern
    return {
        "case": concern.case.key,
        "version": concern.version.number,
        "severity": concern.version.spec.severity,
        "last_reviewed": item.last_reviewed,
        "text": item.text,
        "details": item.details,
        "facts": {name: value for name, value in concern.facts.items() if name != "fixtures"},
        "repeats": concern.original.case.key if concern.original else None,
        "suggests_retirement": item.suggests_retirement,
        "next_step": STEP_OF[concern.kind].next_step,
    }


@router.get("/set-health")
def set_health(request: ApiRequest) -> JsonObject:
    """As last measured. Until the first measurement, `measured_at` and `figures` are null."""
    health = health_of(request.project)
    return {
        "measured_at": health.snapshot.measured_at,
        "failed_at": health.snapshot.failed_at,
        "measuring": health.is_measuring,
        "changed_since": health.is_behind,
        "targets": {name: getattr(health.targets, name) for name in TargetsBody.model_fields},
        "findings": [asdict(finding) for finding in health.findings],
        "review": {step.kind: health.waiting.get(step.kind, 0) for step in STEPS},
        "figures": _figures_json(request.project, health) if health.snapshot.measured_at else None,
    }


@router.post("/set-health/measure", response={202: JsonObject})
def measure_again(request: ApiRequest) -> Status[JsonObject]:
    request_measurement(by=request.member)
    return Status(202, {"measuring": True})


@router.put("/set-health/targets")
def change_targets(request: ApiRequest, body: TargetsBody) -> JsonObject:
    """A setting that is left out goes back to its default."""
    save_targets(by=request.member, **body.model_dump())
    return body.model_dump()


def _unproven_json(concern: Concern) -> JsonObject:
    case = concern.case
    under_way = case.latest.number if case.latest_id != concern.version_id else None
    return {
        "case": case.key,
        "version": concern.version.number,
        "holes": concern.facts["holes"],
        "under_way": under_way,
    }


@router.get("/set-health/unproven")
def unproven(request: ApiRequest, paging: Query[Paging]) -> JsonObject:
    """The approved cards whose proof did not hold when last measured. `POST /bulk/repair` repairs them."""
    return paging.of(unproven_in(request.project), _unproven_json)


@router.get("/set-health/review/{step}")
def review_items(request: ApiRequest, step: Kind, paging: Query[Paging]) -> JsonObject:
    describe = describer(request.project)
    return paging.of(concerns_in(request.project, STEP_OF[step]), lambda concern: _item_json(describe(concern)))


@router.post("/set-health/review/{step}/{case_id}/keep")
def keep_as_it_is(request: ApiRequest, step: Kind, case_id: str, body: SeenBody) -> JsonObject:
    case = get_case(request.project, case_id)
    keep_case(by=request.member, case=case, number=body.version, step=STEP_OF[step])
    return case_json(case)


@router.post("/cases/{case_id}/confirm")
def confirm(request: ApiRequest, case_id: str, body: ConfirmBody) -> JsonObject:
    """Stamp the version in force as reviewed. Another severity needs a reason, and makes a version to approve."""
    case = get_case(request.project, case_id)
    confirm_case(by=request.member, case=case, number=body.version, severity=body.severity, reason=body.reason)
    case = get_case(request.project, case_id)
    return case_json(case) | {"last_reviewed": last_reviewed(case)}
