from typing import Annotated, Literal

from ninja import Router
from pydantic import Field

from triage.actions.pins import pin_example, unpin_example
from triage.api.base import ApiRequest, Body
from triage.core.errors import InvalidInput
from triage.core.quality.strength import Strength
from triage.core.values import JsonObject
from triage.models.cases import Case
from triage.models.runs import Trial
from triage.models.sessions import Session
from triage.queries.cases import get_case, get_version
from triage.queries.evidence import CaseQuality, Example
from triage.queries.pins import get_pin, trial_of
from triage.queries.sessions import session_by_key

router = Router(tags=["cases"])


class PinBody(Body):
    should: Literal["pass", "fail"]
    session: str | None = None
    run: int | None = None
    trial: Annotated[int, Field(description="Its number within the run, from 1.")] = 1


def _example_json(example: Example) -> JsonObject:
    one, finding = example.subject, example.finding
    subject = {"run": one.result.run_id, "trial": one.number} if isinstance(one, Trial) else {"session": one.key}
    should = {True: "pass", False: "fail", None: None}[finding.should_pass]
    pin = example.pin.pk if example.pin else None
    return {**subject, "pin": pin, "should": should, "standing": finding.standing, **finding.grade.to_json()}


def _strength_json(strength: Strength) -> JsonObject:
    misses = [
        {"breakage": miss.text, "adds": miss.added, "expect": miss.remedy.to_json() if miss.remedy else None}
        for miss in strength.misses
    ]
    return {"tried": strength.tried, "caught": strength.caught, "misses": misses}


@router.get("/cases/{case_id}/evidence")
def evidence(request: ApiRequest, case_id: str, version: int | None = None) -> JsonObject:
    """A version's live check, warnings and strength check; by default, the newest's."""
    case = get_case(request.project, case_id)
    found = CaseQuality(request.project, case, (get_version(case, version) if version else case.latest).spec)
    return {
        "examples": [_example_json(example) for example in found.examples],
        "warnings": [{"kind": warning.kind, "text": warning.text} for warning in found.warnings],
        "strength": _strength_json(found.strength) if found.strength else None,
    }


def _subject(case: Case, body: PinBody) -> Session | Trial:
    if body.session is not None and body.run is None:
        return session_by_key(case.project, body.session)
    if body.run is not None and body.session is None:
        return trial_of(case, body.run, body.trial)
    raise InvalidInput('Give either "session", or "run" and "trial".')


@router.post("/cases/{case_id}/pins")
def pin(request: ApiRequest, case_id: str, body: PinBody) -> JsonObject:
    case = get_case(request.project, case_id)
    made = pin_example(by=request.member, case=case, example=_subject(case, body), should_pass=body.should == "pass")
    return {"id": made.pk}


@router.delete("/cases/{case_id}/pins/{pin_id}")
def unpin(request: ApiRequest, case_id: str, pin_id: int) -> JsonObject:
    unpin_example(by=request.member, pin=get_pin(get_case(request.project, case_id), pin_id))
    return {"removed": pin_id}
