from typing import Annotated

from ninja import Query, Router, Schema
from pydantic import Field

from triage.api.base import ApiRequest
from triage.core.values import JsonObject
from triage.queries.comparisons import compare_case, compare_runs
from triage.queries.runs import get_run

router = Router(tags=["runs"])


class JumpLimit(Schema):
    jump_percent: Annotated[float | None, Field(ge=0, allow_inf_nan=False)] = None


@router.get("/runs/{int:run_id}/compare/{int:baseline_id}")
def runs_compared(request: ApiRequest, run_id: int, baseline_id: int, limit: Query[JumpLimit]) -> JsonObject:
    before, after = get_run(request.project, baseline_id), get_run(request.project, run_id)
    return {"run": run_id, "baseline": baseline_id} | compare_runs(before, after, limit.jump_percent).to_json()


@router.get("/runs/{int:run_id}/compare/{int:baseline_id}/cases/{case_id}")
def trials_compared(
    request: ApiRequest, run_id: int, baseline_id: int, case_id: str, before_trial: str = "", after_trial: str = ""
) -> JsonObject:
    """A trial from each run, aligned step by step."""
    before, after = get_run(request.project, baseline_id), get_run(request.project, run_id)
    found = compare_case(before, after, case_id, (before_trial, after_trial))
    numbers = [trial.number if trial else None for trial in found.trials]
    steps = [pair.to_json() for pair in found.steps]
    return found.change.to_json() | {"before_trial": numbers[0], "after_trial": numbers[1], "steps": steps}
