from datetime import date

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.locks import lock
from triage.core.errors import Conflict, InvalidInput
from triage.models.cases import Case
from triage.models.failure_modes import FailureMode
from triage.models.people import Member, Role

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


@transaction.atomic
def mode_named(*, by: Member, name: str) -> tuple[FailureMode, bool]:
    """The failure mode of that name, and whether it had to be made."""
    by.require(Role.AUTHOR)
    if mode := _named(by, _tidy(name)):
        return mode, False
    mode = by.project.failure_modes.create(name=_tidy(name))
    record(by, "failure_mode.created", mode.pk)
    return mode, True


@transaction.atomic
def edit_mode(*, by: Member, mode: FailureMode, name: str, description: str, fixed_on: date | None) -> None:
    by.require(Role.AUTHOR)
    if _named(by, _tidy(name)) not in (None, mode):
        raise Conflict(f'There is a failure mode "{_tidy(name)}" already.')
    if fixed_on and (fixed_on - timezone.now().date()).days > 1:
        raise InvalidInput("The day of the fix cannot be in the future.")
    mode.name, mode.description, mode.fixed_on = _tidy(name), description.strip(), fixed_on
    mode.save(update_fields=["name", "description", "fixed_on"])
    record(by, "failure_mode.edited", mode.pk, fixed_on=fixed_on and fixed_on.isoformat())


@transaction.atomic
def link_case(*, by: Member, mode: FailureMode, case: Case, linked: bool = True) -> None:
    by.require(Role.AUTHOR)
    (mode.cases.add if linked else mode.cases.remove)(case)
    record(by, "failure_mode.linked" if linked else "failure_mode.unlinked", mode.pk, case=case.key)
