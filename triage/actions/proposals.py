"""Proposing to weaken the set: retiring a case, or marking it known-failing. Both then take review."""

from datetime import date, timedelta

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.cases import close_proposal, latest_to_change, save_case
from triage.core.errors import Conflict, InvalidInput
from triage.models.cases import ENDED, Case, State
from triage.models.people import Member, Role
from triage.models.reviews import Kind, Proposal, Status
from triage.queries.agents import current_agent

MARK_DAYS = 14
MAX_MARK_DAYS = 90


def _check_new(case: Case, kind: Kind, reason: str) -> None:
    if not reason.strip():
        raise InvalidInput("Give a reason, for the reviewers.")
    if case.proposals.filter(kind=kind, status=Status.OPEN).exists():
        raise Conflict(f"A {kind.label.lower()} is proposed for {case.key} already. Withdraw that one first.")


@transaction.atomic
def propose_retirement(*, by: Member, case: Case, reason: str, successor: Case | None = None) -> Proposal:
    by.require(Role.AUTHOR)
    latest_to_change(case)
    if case.in_force is None:
        raise Conflict(f"{case.key} was never approved, so there is nothing to retire. Withdraw it instead.")
    if successor == case:
        raise InvalidInput("A case cannot be its own successor.")
    if successor and successor.state in ENDED:
        raise Conflict(f"{successor.key} is {successor.state}, so it cannot take this case's place.")
    _check_new(case, Kind.RETIREMENT, reason)
    record(by, "retirement.proposed", case.key, version=case.in_force.number)
    return case.proposals.create(
        version=case.in_force,
        kind=Kind.RETIREMENT,
        proposed_by=by.user,
        reason=reason.strip(),
        successor=successor,
    )


@transaction.atomic
def propose_known_failure(
    *, by: Member, case: Case, reason: str, owner: Member | None = None, until: date | None = None
) -> Proposal:
    """On a draft it is reviewed with the version; later, on its own."""
    by.require(Role.AUTHOR)
    version, today = latest_to_change(case), timezone.now().date()
    until = until or today + timedelta(days=MARK_DAYS)
    if version.state == State.WITHDRAWN:
        raise Conflict(f"{case.key} is withdrawn.")
    if not today <= until <= today + timedelta(days=MAX_MARK_DAYS):
        raise InvalidInput(f"A known failure ends between today and {MAX_MARK_DAYS} days from now.")
    _check_new(case, Kind.KNOWN_FAILURE, reason)
    agent = current_agent(by.project)
    record(by, "known_failure.proposed", case.key, version=version.number, until=until.isoformat())
    return case.proposals.create(
        version=version,
        kind=Kind.KNOWN_FAILURE,
        proposed_by=by.user,
        reason=reason.strip(),
        owner=(owner or by).user,
        until=until,
        with_version=version.state == State.DRAFT,
        failing_on=agent.label if agent else "",
    )


@transaction.atomic
def withdraw_proposal(*, by: Member, case: Case, kind: str) -> None:
    by.require(Role.AUTHOR)
    latest_to_change(case)
    proposal = case.proposals.exclude(kind=Kind.VERSION).filter(kind=kind, status=Status.OPEN).first()
    if proposal is None:
        raise Conflict("There is no such proposal to withdraw.")
    close_proposal(proposal)
    record(by, f"{kind}.withdrawn", case.key)


@transaction.atomic
def lift_known_failure(*, by: Member, case: Case) -> None:
    """This only tightens the gate, so it needs no review."""
    by.require(Role.AUTHOR)
    latest_to_change(case)
    if case.mark is None:
        raise Conflict(f"{case.key} is not marked as a known failure.")
    case.mark = None
    save_case(case)
    record(by, "known_failure.lifted", case.key)
