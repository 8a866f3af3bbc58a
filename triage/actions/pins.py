"""Pinning conversations to a case, as evidence of what it accepts and rejects."""

from typing import Any

from django.db import transaction

from triage.actions.audit import record
from triage.actions.locks import lock
from triage.core.errors import Conflict, InvalidInput
from triage.models.cases import Case
from triage.models.people import Member, Role
from triage.models.pins import Pin
from triage.models.runs import Trial
from triage.models.sessions import Session

MAX_PINS = 20


@transaction.atomic
def pin_example(*, by: Member, case: Case, example: Session | Trial, should_pass: bool) -> Pin:
    """Pinning it again changes what it should do."""
    by.require(Role.AUTHOR)
    if isinstance(example, Trial) and example.verdict == "error":
        raise InvalidInput("This trial could not be run, so there is nothing to check against. Pin another.")
    subject: dict[str, Any] = {"trial_id" if isinstance(example, Trial) else "session_id": example.pk}
    pin, _ = lock(case).pins.update_or_create(defaults={"should_pass": should_pass}, **subject)
    if case.pins.count() > MAX_PINS:
        raise Conflict(f"A case can have {MAX_PINS} pins. Unpin one first.")
    record(by, "case.pinned", case.key, should_pass=should_pass, **subject)
    return pin


@transaction.atomic
def unpin_example(*, by: Member, pin: Pin) -> None:
    by.require(Role.AUTHOR)
    record(by, "case.unpinned", pin.case.key, session_id=pin.session_id, trial_id=pin.trial_id)
    pin.delete()
