from datetime import date

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.locks import lock
from triage.core.errors import Conflict, InvalidInput
from triage.models.cases import Case
from triage.models.failure_modes import FailureMode
from triage.models.people import Member, Role
from triage.models.rounds import Group

MAX_NAME = 200


def _named(by: Member, name: str) -> FailureMode | None:
    """Compared here, since the databases disagree about case outside ASCII."""
    modes = lock(by.project).failure_modes.all()
    return next((mode for mode in modes if mode.name.casefold() == name.casefold()), None)


def _tidy(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME:
        raise InvalidInput(f"Name the failure mode, in up to {MAX_NAME} characters.")
    return name


def _show_to_all(by: Member) -> None:
    """The pages that are open on the round list the failure modes, and redraw when its revision rises."""
    by.project.rounds.filter(closed_at=None).update(revision=F("revision") + 1)


def mode_to_change(by: Member, mode: FailureMode) -> FailureMode:
    by.require(Role.AUTHOR)
    if not lock(by.project).failure_modes.filter(pk=mode.pk).exists():
        raise Conflict(f'The failure mode "{mode.name}" has just been merged or removed.')
    return lock(mode)


@transaction.atomic
def mode_named(*, by: Member, name: str) -> tuple[FailureMode, bool]:
    """The failure mode of that name, and whether it had to be made."""
    by.require(Role.AUTHOR)
    if mode := _named(by, _tidy(name)):
        return mode, False
    mode = by.project.failure_modes.create(name=_tidy(name))
    _show_to_all(by)
    record(by, "failure_mode.created", mode.pk)
    return mode, True


@transaction.atomic
def edit_mode(*, by: Member, mode: FailureMode, name: str, description: str, fixed_on: date | None) -> None:
    mode_to_change(by, mode)
    if _named(by, _tidy(name)) not in (None, mode):
        raise Conflict(f'There is a failure mode "{_tidy(name)}" already. If it is the same fault, merge this into it.')
    if fixed_on and (fixed_on - timezone.now().date()).days > 1:
        raise InvalidInput("The day of the fix cannot be in the future.")
    mode.name, mode.description, mode.fixed_on = _tidy(name), description.strip(), fixed_on
    mode.save(update_fields=["name", "description", "fixed_on"])
    _show_to_all(by)
    record(by, "failure_mode.edited", mode.pk, fixed_on=fixed_on and fixed_on.isoformat())


@transaction.atomic
def link_case(*, by: Member, mode: FailureMode, case: Case, linked: bool = True) -> None:
    mode_to_change(by, mode)
    (mode.cases.add if linked else mode.cases.remove)(case)
    record(by, "failure_mode.linked" if linked else "failure_mode.unlinked", mode.pk, case=case.key)


@transaction.atomic
def merge_modes(*, by: Member, mode: FailureMode, into: FailureMode) -> None:
    """`into` takes its sessions, cases and decisions, its name and description, and the later day of a fix."""
    mode, into = mode_to_change(by, mode), mode_to_change(by, into)
    if mode == into:
        raise InvalidInput("Pick another failure mode to merge it into.")
    # A session under both was filed twice, so undoing one decision must not take it out.
    into.sightings.filter(session__in=mode.sightings.values("session")).update(decision=None)
    sessions = mode.sightings.exclude(session__in=into.sightings.values("session")).update(mode=into)
    cases = list(mode.cases.values_list("pk", flat=True))
    into.cases.add(*cases)
    mode.decisions.update(mode=into)
    Group.objects.filter(like_mode=mode).update(like_mode=into)
    into.description = f"{into.description}\n\nMerged with “{mode.name}”. {mode.description}".strip()
    into.fixed_on = max(filter(None, (mode.fixed_on, into.fixed_on)), default=None)
    into.save(update_fields=["description", "fixed_on"])
    record(by, "failure_mode.merged", mode.pk, into=into.pk, sessions=sessions, cases=len(cases))
    mode.delete()
    _show_to_all(by)


@transaction.atomic
def remove_mode(*, by: Member, mode: FailureMode) -> None:
    """Its sessions and cases stay as they are, and the rounds' records keep who decided which sessions."""
    mode_to_change(by, mode)
    record(by, "failure_mode.removed", mode.pk, sessions=mode.sightings.count(), cases=mode.cases.count())
    mode.decisions.update(mode=None)
    mode.delete()
    _show_to_all(by)
