"""Cases written in a repo's `drafts/`, sent up for review. Sending never writes over anyone else's work."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from django.db import transaction

from triage.actions.cases import create_case, edit_case, reason_in_bulk
from triage.actions.locks import lock
from triage.actions.reviews import submit_case
from triage.core.cases.case import CaseSpec
from triage.core.errors import Conflict, InvalidInput, Refusal
from triage.models.cases import Case, State
from triage.models.people import Member, Role

_REASON = "Changed in the repo's drafts."


@dataclass(frozen=True)
class Sent:
    id: str
    outcome: Literal["submitted", "unchanged", "refused"]
    detail: str
    case: Case | None


def send_drafts(*, by: Member, specs: Sequence[CaseSpec]) -> list[Sent]:
    """Each stands or falls by itself."""
    by.require(Role.AUTHOR)
    if gaps := [f"{spec.id or 'A case'} cannot be submitted: {gap}." for spec in specs for gap in spec.gaps]:
        raise InvalidInput(*gaps)
    return [_sent(by, spec.replace(version=None, known_failing=None, parent="")) for spec in specs]


def _sent(by: Member, spec: CaseSpec) -> Sent:
    try:
        return _send(by, spec)
    except Refusal as refusal:
        return Sent(spec.id, "refused", str(refusal), by.project.cases.filter(key=spec.id).first())


@transaction.atomic
def _send(by: Member, spec: CaseSpec) -> Sent:
    case = by.project.cases.filter(key=spec.id).first()
    if case is None:
        case = create_case(by=by, spec=spec)
    elif _is_as_sent(lock(case), spec):
        return Sent(case.key, "unchanged", f"Golden has it already: {State(case.state).label.lower()}.", case)
    else:
        _require_own(by, case)
        why = reason_in_bulk(case.latest, _REASON)
        edit_case(by=by, case=case, spec=spec, base_version=case.latest.number, reason=why)
    version = submit_case(by=by, case=case)
    return Sent(case.key, "submitted", f"Version {version.number} is in review.", case)


def _is_as_sent(case: Case, spec: CaseSpec) -> bool:
    return case.state != State.DRAFT and case.latest.spec.replace(version=None).to_json() == spec.to_json()


def _require_own(by: Member, case: Case) -> None:
    if case.in_force_id:
        raise Conflict("An approved case has this id, and differs. Change it in Golden, or give the draft another id.")
    if other := case.latest.editors.exclude(pk=by.user_id).first():
        raise Conflict(f"{other} has edited the case with this id. Go on in Golden, or give the draft another id.")
