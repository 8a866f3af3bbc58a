"""Deciding one session: it becomes a case, or it is dismissed."""

from django.db import transaction

from triage.actions.admission import admit_if_safe
from triage.actions.audit import record
from triage.actions.cases import create_case
from triage.actions.decisions import Ruling, cover, settle, shrink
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
from triage.queries.sessions import cases_made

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
    beside: int | None = None,
) -> Case:
    """`failure_mode` is a name, new or known. With `whole_group`, the session's group is filed under it too.

    `beside` is the row id of the newest case from this session that its promoter knows of, or 0 for none. If it is
    given, a newer case is a conflict.
    """
    by.require(Role.AUTHOR)
    draft = draft_from(session, mistake, cut)
    if not draft.catches_the_mistake:
        raise InvalidInput(f"{NOT_CAUGHT} Check the step and the wording.")
    with transaction.atomic():
        _check_known(by, session, beside)
        spec = draft.case.replace(title=title, severity=severity)
        place = {"kind": mistake.kind, "cut": draft.cut, "message": mistake.message, "call": mistake.call}
        case = create_case(by=by, spec=spec, source=session, needs_admission=True, mistake=place)
        _file(by, session, case, failure_mode, whole_group=whole_group)
        admit_if_safe(case.latest)
    return case


def promote_happy_path(
    *, by: Member, session: Session, title: str, severity: Severity = "medium", beside: int | None = None
) -> Case:
    by.require(Role.AUTHOR)
    spec = happy_path_from(session).case.replace(title=title, severity=severity)
    with transaction.atomic():
        _check_known(by, session, beside)
        case = create_case(by=by, spec=spec, source=session)
        _file(by, session, case)
    return case


def _check_known(by: Member, session: Session, beside: int | None) -> None:
    if beside is None:
        return
    lock(by.project)
    if first := cases_made().filter(source=session, pk__gt=beside).first():
        raise Conflict(f'{already_a_case(first)} For a second one, tick "Make another case from this session".')


def already_a_case(case: Case) -> str:
    owned = f", which {case.owner} owns" if case.owner else ""
    return f'This session already has the case "{case.name}"{owned}.'


def _file(by: Member, session: Session, case: Case, name: str = "", *, whole_group: bool = False) -> None:
    ruling = Ruling(Outcome.PROMOTED)
    if name.strip():
        mode, is_new = mode_named(by=by, name=name)
        mode.cases.add(case)
        ruling = Ruling(Outcome.NEW_MODE if is_new else Outcome.KNOWN_MODE, mode)
    if entry := open_entry(session):
        _record_case(by, entry, ruling, case, whole_group=whole_group and ruling.mode is not None)
        save_round(entry.round)
    if ruling.mode:
        happened_at = session.started_at or session.received_at
        ruling.mode.sightings.get_or_create(session=session, defaults={"happened_at": happened_at})
    Session.objects.filter(pk=session.pk).update(triage=Triage.PROMOTED)
    record(by, "session.promoted", session.key, case=case.key)


def _record_case(by: Member, entry: Entry, ruling: Ruling, case: Case, *, whole_group: bool) -> None:
    """The round's record says who made the session a case, and under which failure mode."""
    decision = entry.decision
    if decision and cases_made().filter(pk=decision.case_id or 0, source=entry.session_id).exists():
        return  # its first case keeps the place
    if decision and not case.mistake:  # a happy path shows no failure mode
        decision.sightings.filter(session=entry.session_id).delete()
    agrees = decision and ruling.mode and (decision.by_id, decision.mode_id) == (by.user_id, ruling.mode.pk)
    if decision is None or decision.case_id or not agrees:
        decision = _decide(by, entry, ruling, whole_group=whole_group)
    decision.case = case
    decision.save(update_fields=["case"])


def _decide(by: Member, entry: Entry, ruling: Ruling, *, whole_group: bool = False) -> Decision:
    """The session leaves any earlier decision, which stands for the rest. It stays under that one's failure mode."""
    earlier = entry.decision
    entries = entry.group.entries.filter(pk=entry.pk)
    if whole_group:
        entries |= entry.group.entries.filter(decision=None)
    decision = cover(by, entry.round, entries, ruling)
    if earlier:
        earlier.sightings.filter(session=entry.session_id).update(decision=None)
        shrink(earlier)
    return decision


@transaction.atomic
def dismiss_session(*, by: Member, session: Session) -> None:
    by.require(Role.AUTHOR)
    lock(by.project)
    if lock(session).triage != Triage.OPEN:
        raise Conflict("This session is not waiting for triage. Someone may have just decided it.")
    entry = open_entry(session)
    if entry and (entry.decision is None or entry.decision.outcome == Outcome.LATER):
        _decide(by, entry, Ruling(Outcome.NOT_WORTH))
    settle(Session.objects.filter(pk=session.pk))
    session.refresh_from_db(fields=["triage"])
    record(by, "session.dismissed", session.key)
