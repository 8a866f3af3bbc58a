"""Closing the holes in a card's proof. A repair is an edit like any other, and is worked out before any lock."""

from django.db import transaction

from triage.actions.audit import record
from triage.actions.cases import edit_case, latest_to_change
from triage.actions.reviews import submit_case
from triage.core.errors import Conflict
from triage.core.quality.repairs import Repair
from triage.models.cases import Case, Version
from triage.models.people import Member, Role
from triage.queries.proof import repairer_of
from triage.queries.reviews import open_disputes


def repair_case(
    *, by: Member, case: Case, repair_id: str, base_version: int, base_revision: int | None = None, reason: str = ""
) -> Repair:
    """A draft changes in place; a submitted version gets a successor, which needs a reason."""
    by.require(Role.AUTHOR)
    seen = case.latest
    if base_version != seen.number or base_revision not in (None, seen.revision):
        raise Conflict(f"{seen.last_editor} has changed {case.key} since you saw its proof. Reload it.")
    repair = repairer_of(seen).find(repair_id)
    if repair is None:
        raise Conflict("That repair is no longer on offer. Reload the proof, and choose again.")
    with transaction.atomic():
        version = edit_case(
            by=by, case=case, spec=repair.case, base_version=seen.number, base_revision=seen.revision, reason=reason
        )
        record(by, "case.repaired", case.key, version=version.number, repairs=1)
    return repair


def repair_in_force(*, by: Member, case: Case, number: int | None = None, reason: str = "") -> Version | None:
    """Make every repair that loosens nothing, as a new version, and submit it. None if the proof holds already."""
    by.require(Role.AUTHOR)
    seen = case.in_force
    if seen is None:
        raise Conflict(f"{case.key} has never been approved. Repair it on its card.")
    if number not in (None, seen.number):
        raise Conflict(f"Version {seen.number} of {case.key} is in force, not version {number}. Reload it.")
    if case.latest_id != seen.pk:
        raise Conflict(f"Version {case.latest.number} of {case.key} is under way. Repair that one, on its card.")
    plan = repairer_of(seen).plan()
    if not plan.steps and not plan.left:
        return None
    if not plan.steps:
        raise Conflict(f"No repair of {case.key} can be made without a person's choice. Open its card.")
    reason = reason.strip() or f"Repairs the proof: {'. '.join(step.label for step in plan.steps)}."
    with transaction.atomic():
        latest_to_change(case, seen.number)
        if open_disputes(by.project).filter(proposal__version=seen).exists():
            raise Conflict(f"{case.key} has an open dispute, which a repair must not end unseen. Open its card.")
        version = edit_case(by=by, case=case, spec=plan.steps[-1].case, base_version=seen.number, reason=reason)
        record(by, "case.repaired", case.key, version=version.number, repairs=len(plan.steps))
        return submit_case(by=by, case=case, number=version.number)
