"""Deciding a flagged session: it becomes a case, or it is dismissed."""

from django.db import transaction

from triage.actions.admission import admit_if_safe
from triage.actions.audit import record
from triage.actions.cases import create_case
from triage.actions.locks import lock
from triage.core.case import Severity
from triage.core.errors import Conflict
from triage.core.promotion import Mistake, draft_case
from triage.models.cases import Case
from triage.models.people import Member, Role
from triage.models.sessions import Session, Triage
from triage.queries.sessions import example_results


def promote_session(*, by: Member, session: Session, mistake: Mistake, title: str, severity: Severity) -> Case:
    by.require(Role.AUTHOR)
    spec = draft_case(session.to_core(), mistake, example_results(by.project)).replace(title=title, severity=severity)
    with transaction.atomic():
        case = create_case(by=by, spec=spec, source=session, needs_admission=True)
        Session.objects.filter(pk=session.pk).update(triage=Triage.PROMOTED)
        record(by, "session.promoted", session.key, case=case.key)
        admit_if_safe(case.latest)
    return case


@transaction.atomic
def dismiss_session(*, by: Member, session: Session) -> None:
    by.require(Role.AUTHOR)
    if lock(session).triage != Triage.OPEN:
        raise Conflict("This session is not waiting for triage. Someone may have just decided it.")
    session.triage = Triage.DISMISSED
    session.save(update_fields=["triage"])
    record(by, "session.dismissed", session.key)
