"""A person's answers in the monthly review. None of them changes the set without its usual approvals."""

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.cases import edit_case, latest_to_change
from triage.actions.locks import lock
from triage.actions.reviews import submit_case
from triage.core.cases.case import CaseSpec, Severity
from triage.core.errors import Conflict
from triage.core.set_health.review import ReviewStep
from triage.models.cases import Case, Version
from triage.models.people import Member, Role
from triage.models.set_health import Concern, Kept, LastReview


def _in_force(by: Member, case: Case, number: int) -> Version:
    """Lock a case, and give its version in force if that is the one that the person saw."""
    by.require(Role.AUTHOR)
    lock(by.project)  # storing a measurement takes the same lock, and so cannot bring an answered item back
    latest_to_change(case)
    if case.in_force is None:
        raise Conflict(f"{case.key} has never been approved, so it is not part of the set yet.")
    if case.in_force.number != number:
        raise Conflict(f"Version {case.in_force.number} of {case.key} is in force, not version {number}. Reload it.")
    return case.in_force


@transaction.atomic
def confirm_case(*, by: Member, case: Case, number: int, severity: Severity, reason: str = "") -> Version | None:
    """Stamp the card as reviewed. Another severity is an edit: it gives the new version, submitted for review."""
    version = _in_force(by, case, number)
    edited = None if severity == version.spec.severity else _change_severity(by, case, version, severity, reason)
    LastReview.objects.update_or_create(case=case, defaults={"by": by.user, "at": timezone.now()})
    Concern.objects.filter(case=case, kind="stale").delete()
    record(by, "case.confirmed", case.key, version=number, severity=severity)
    return edited


def _change_severity(by: Member, case: Case, version: Version, severity: Severity, reason: str) -> Version:
    if case.latest.pk != version.pk:
        raise Conflict(f"Version {case.latest.number} of {case.key} is under way. Change the severity there.")
    if case.latest.proposals.filter(reviews__verdict="dispute", reviews__ending="").exists():
        raise Conflict(f"{case.key} has an open dispute, which a change of severity must not end. Edit the card.")
    spec = CaseSpec.from_json(version.spec.to_json() | {"severity": severity})
    edited = edit_case(by=by, case=case, spec=spec, base_version=version.number, reason=reason)
    submit_case(by=by, case=case)
    return edited


@transaction.atomic
def keep_case(*, by: Member, case: Case, number: int, step: ReviewStep) -> None:
    """Put one concern away for a while."""
    version = _in_force(by, case, number)
    if not step.can_keep:
        raise Conflict(f"This step cannot be put off. {step.next_step}")
    if not Concern.objects.filter(version=version, kind=step.kind).delete()[0]:
        raise Conflict(f"{case.key} is not listed in this step. Someone may have just dealt with it.")
    Kept.objects.update_or_create(version=version, kind=step.kind, defaults={"at": timezone.now()})
    record(by, "case.kept", case.key, version=number, despite=step.kind)
