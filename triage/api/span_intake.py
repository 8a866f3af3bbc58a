from ninja import Router

from triage.actions.span_intake import set_environments
from triage.api.base import ApiRequest, Body
from triage.core.values import JsonObject
from triage.queries.span_intake import intake_of

router = Router(tags=["sessions"])


class Environments(Body):
    environments: list[str]


@router.get("/span-intake")
def status(request: ApiRequest) -> JsonObject:
    """The environments whose live spans are taken, and how many traces were kept out."""
    intake = intake_of(request.project)
    kept_out = {"trials": intake.from_trials, "other_environments": intake.from_other_environments}
    return {"environments": intake.environments, "kept_out": kept_out}


@router.put("/span-intake")
def change(request: ApiRequest, body: Environments) -> JsonObject:
    set_environments(by=request.member, names=body.environments)
    return status(request)
