"""Repairs for the holes in a proof, and the setting that makes a proof a condition of approval."""

from typing import Annotated

from ninja import Router
from pydantic import Field

from triage.actions.projects import require_proof
from triage.actions.repairs import repair_case
from triage.api.base import ApiRequest, Body
from triage.api.cases import case_json
from triage.core.values import JsonObject
from triage.queries.cases import get_case
from triage.queries.proof import repairer_of

router = Router(tags=["cases"])


class RepairBody(Body):
    repair: Annotated[str, Field(description="The id of a repair on offer.")]
    base_version: int
    base_revision: Annotated[int | None, Field(description="Refuse the repair if the draft was saved since.")] = None
    reason: str = ""


class ProofPolicyBody(Body):
    requires_proof: bool


@router.get("/cases/{case_id}/repairs")
def repairs_on_offer(request: ApiRequest, case_id: str) -> JsonObject:
    """Each hole in the newest version's proof, with the repairs that close it."""
    version = get_case(request.project, case_id).latest
    repairer = repairer_of(version)
    holes = []
    for hole in repairer.proof.found:
        holes.append({"hole": hole.text, "repairs": [repair.to_json() for repair in repairer.repairs_for(hole)]})
    return {"version": version.number, "revision": version.revision, "holes": holes}


@router.post("/cases/{case_id}/repairs")
def make_repair(request: ApiRequest, case_id: str, body: RepairBody) -> JsonObject:
    """A draft changes in place; anything else gets a new version, and needs a reason."""
    case = get_case(request.project, case_id)
    repair_case(by=request.member, case=case, repair_id=body.repair, **body.model_dump(exclude={"repair"}))
    return case_json(case)


@router.get("/proof-policy")
def proof_policy(request: ApiRequest) -> JsonObject:
    return {"requires_proof": request.project.requires_proof}


@router.put("/proof-policy")
def change_proof_policy(request: ApiRequest, body: ProofPolicyBody) -> JsonObject:
    require_proof(by=request.member, required=body.requires_proof)
    return proof_policy(request)
