"""A session counts as promoted for as long as it has a case."""

from triage.actions.decisions import reopen
from triage.actions.locks import lock
from triage.actions.rounds import save_round
from triage.models.rounds import Decision, Outcome
from triage.models.sessions import Session, Triage
from triage.queries.rounds import open_entry
from triage.queries.sessions import has_case


def follow_cases(session_id: int | None) -> None:
    """Call it after a case from this session was made, withdrawn, taken up again or purged.

    A caller that takes a case away holds the project's lock, since the open round may change.
    """
    if session_id is None:
        return
    found = Session.objects.filter(pk=session_id)
    if found.filter(has_case()).exists():
        found.exclude(triage=Triage.OPEN).update(triage=Triage.PROMOTED)
    elif session := found.filter(triage__in=(Triage.PROMOTED, Triage.OPEN)).only("flagged_at").first():
        _free(session)


def _free(session: Session) -> None:
    """If it has a flag it waits for triage again, in the open round if it is there. A closed round's record stays."""
    Session.objects.filter(pk=session.pk).update(triage=Triage.OPEN if session.flagged_at else Triage.UNFLAGGED)
    if (entry := open_entry(session)) is None:
        return
    if entry.decision and entry.decision.outcome != Outcome.LATER:
        Decision.objects.filter(pk=entry.decision.pk, case__source=session).update(case=None)
        reopen(entry.decision, entry.group.entries.filter(pk=entry.pk))
    save_round(lock(entry.round))
