"""Deciding one session: it becomes a case, or it is dismissed."""

from django.db import transaction

from triage.actions.admission import admit_if_safe
from triage.actions.audit import record
from triage.actions.cases import create_case
from triage.actions.decisions import Ruling, cover, shrink
from triage.actions.failure_modes import mode_named
from triage.actions.locks import lock
from triage.actions.rounds import save_round
from triage.core.cases.case import Severity
from triage.core.drafting.from_session import Mistake
from triage.core.errors import Conflict, InvalidInput
from triage.models.cases import Case
from triage.models.people import Member, Role
from triage.models.rounds import Decision, Entry, Outcome
from triage.models.sessions import Session, Triage
from triage.queries.promotion import draft_from, happy_path_from
from triage.queries.rounds import open_entry

NOT_CAUGHT = "That check passes on what the agent did here, so it would not catch the mistake."


def promote_session(
    *,
    by: Member,
    session: Session,
    mistake: Mistake,
    title: str,
    severity: Severity,
    cut: int | None = None,
    failure_mode: str = "",
    whole_group: bool = False,
) -> Case:
    """`failure_mode` is a name, new or known. With `whole_group`, the session's group is filed under it too."""
    by.require(Role.AUTHOR)
    draft = draft_from(session, mistake, cut)
    if not draft.catches_the_mistake:
        raise InvalidInput(f"{NOT_CAUGHT} Check the step and the wording.")
    with transaction.atomic():
        spec = draft.case.replace(title=title, severity=severity)
        place = {"kind": mistake.kind, "cut": draft.cut, "message": mistake.message, "call": mistake.call}
        case = create_case(by=by, spec=spec, source=session, needs_admission=True, mistake=place)
        _file(by, session, case, failure_mode, whole_group=whole_group)
        admit_if_safe(case.latest)
    return case


def promote_happy_path(*, by: Member, session: Session, title: str, severity: Severity = "medium") -> Case:
    by.require(Role.AUTHOR)
    spec = happy_path_from(session).case.replace(title=title, severity=severity)
    with transaction.atomic():
        case = create_case(by=by, spec=spec, source=session)
        _file(by, session, case)
    return case


def _file(by: Member, session: Session, case: Case, name: str = "", *, whole_group: bool = False) -> None:
    ruling = Ruling(Outcome.PROMOTED)
    if name.strip():
        mode, is_new = mode_named(by=by, name=name)
        mode.cases.add(case)
        ruling = Ruling(Outcome.NEW_MODE if is_new else Outcome.KNOWN_MODE, mode)
    if entry := open_entry(session):
        decision = _decide(by, entry, ruling, whole_group=whole_group and ruling.mode is not None)
        Decision.objects.filter(pk=decision.pk, case=None).update(case=case)
        save_round(entry.round)
    if ruling.mode:
        happened_at = session.started_at or session.received_at
        ruling.mode.sightings.get_or_create(session=session, defaults={"happened_at": happened_at})
    Session.objects.filter(pk=session.pk).update(triage=Triage.PROMOTED)
    record(by, "session.promoted", session.key, case=case.key)


def _decide(by: Member, entry: Entry, ruling: Ruling, *, whole_group: bool = False) -> Decision:
    """The round's record of it. An earlier decision stands, unless it only put the session off."""
    earlier = entry.decision
    if earlier and earlier.outcome != Outcome.LATER:
        return earlier
    entries = entry.group.entries.filter(pk=entry.pk)
    if whole_group:
        entries |= entry.group.entries.filter(decision=None)
    decision = cover(by, entry.round, entries, ruling)
    if earlier:
        shrink(earlier)
    return decision


@transaction.atomic
def dismiss_session(*, by: Member, session: Session) -> None:
    by.require(Role.AUTHOR)
    lock(by.project)
    if lock(session).triage != Triage.OPEN:
        raise Conflict("This session is not waiting for triage. Someone may have just decided it.")
    if entry := open_entry(session):
        _decide(by, entry, Ruling(Outcome.NOT_WORTH))
    session.triage = Triage.DISMISSED
    session.save(update_fields=["triage"])
    record(by, "session.dismissed", session.key)
