"""Deciding a round's sessions. A decision covers only what is undecided, so nobody overwrites another's."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from triage.actions.audit import record
from triage.actions.failure_modes import mode_named, mode_to_change
from triage.actions.locks import lock
from triage.actions.rounds import round_to_change, save_round
from triage.core.errors import Conflict, InvalidInput
from triage.models.failure_modes import FailureMode, Sighting
from triage.models.people import Member
from triage.models.rounds import Decision, Entry, Group, Lack, Outcome, Round
from triage.models.sessions import Session, Triage
from triage.queries.rounds import undo_refusal, undoable_entries
from triage.queries.sessions import has_case


@dataclass(frozen=True)
class Ruling:
    outcome: Outcome
    #: A known failure mode, or the name of a new one.
    mode: FailureMode | None = None
    name: str = ""
    lack: str = ""


@transaction.atomic
def decide_group(*, by: Member, group: Group, ruling: Ruling, revision: int | None = None) -> Decision:
    """`revision` is that of the group as its decider saw it."""
    round_ = round_to_change(by, group.round)
    undecided = group.entries.filter(decision=None)
    if not undecided.exists():
        raise Conflict(_too_late(group))
    if revision not in (None, lock(group).revision):
        raise Conflict("More sessions have just joined this group. Look at them, then decide.")
    return cover(by, round_, undecided, _checked(by, ruling))


def _too_late(group: Group) -> str:
    if first := Decision.objects.filter(entries__group=group).order_by("-id").first():
        return f"{first.by} has just decided this group: {first.get_outcome_display().lower()}. That stands."
    return "This group has just been merged into another. Look at that one, then decide."


def _checked(by: Member, ruling: Ruling) -> Ruling:
    match ruling.outcome:
        case Outcome.NEW_MODE:
            mode, is_new = mode_named(by=by, name=ruling.name)
            return Ruling(Outcome.NEW_MODE if is_new else Outcome.KNOWN_MODE, mode)
        case Outcome.KNOWN_MODE if ruling.mode:
            return Ruling(ruling.outcome, mode_to_change(by, ruling.mode))
        case Outcome.KNOWN_MODE:
            raise InvalidInput("Pick the failure mode.")
        case Outcome.NOT_WORTH if ruling.lack in Lack.values:
            return Ruling(ruling.outcome, lack=ruling.lack)
        case Outcome.NOT_WORTH:
            raise InvalidInput(f"Say which test it fails: {', '.join(Lack.values)}.")
        case Outcome.PROMOTED:
            raise InvalidInput("To make a case, promote one of the group's sessions.")
    return Ruling(ruling.outcome)


def cover(by: Member, round_: Round, entries: QuerySet[Entry], ruling: Ruling) -> Decision:
    """Record a decision on entries of a locked round, and take their sessions out of the queue."""
    decision = round_.decisions.create(
        by=by.user, outcome=ruling.outcome, mode=ruling.mode, lack=ruling.lack, size=entries.count()
    )
    entries.update(decision=decision)
    if ruling.outcome != Outcome.LATER:
        settle(Session.objects.filter(pk__in=decision.entries.values("session")))
    if ruling.mode:
        seen = decision.entries.values_list("session", "happened_at")
        sightings = [Sighting(mode=ruling.mode, session_id=pk, happened_at=at, decision=decision) for pk, at in seen]
        Sighting.objects.bulk_create(sightings, batch_size=500, ignore_conflicts=True)
    save_round(round_)
    record(by, "round.decided", round_.number, decision=decision.pk, outcome=ruling.outcome, sessions=decision.size)
    return decision


def settle(sessions: QuerySet[Session]) -> None:
    """They wait for triage no longer. One that was flagged again after it became a case is still that."""
    waiting = sessions.filter(triage=Triage.OPEN)
    waiting.filter(has_case()).update(triage=Triage.PROMOTED)
    waiting.update(triage=Triage.DISMISSED)


@transaction.atomic
def undo_decision(*, by: Member, decision: Decision) -> int:
    """Gives the id of the group that is undecided again. The session that it made a case of stays decided."""
    round_ = round_to_change(by, decision.round)
    if refusal := undo_refusal(by, decision):
        raise refusal
    entries = undoable_entries().filter(decision=decision)
    group_id = entries.earliest("id").group_id
    record(by, "round.undone", round_.number, decision=decision.pk, sessions=entries.count())
    reopen(decision, entries)
    save_round(round_)
    return group_id


def reopen(decision: Decision, entries: QuerySet[Entry]) -> None:
    """Take these of a decision's entries back into the queue of their round, which is locked."""
    sessions = entries.values("session")
    Session.objects.filter(pk__in=sessions, flagged_at__isnull=False).update(triage=Triage.OPEN)
    decision.sightings.filter(session__in=sessions).delete()
    entries.update(decision=None)
    shrink(decision)


def shrink(decision: Decision) -> None:
    """After sessions have left a decision. With the last it goes, as does a failure mode that only it had made."""
    decision.size, mode = decision.entries.count(), decision.mode
    if decision.size:
        decision.save(update_fields=["size"])
        return
    decision.delete()
    if mode and decision.outcome == Outcome.NEW_MODE and not mode.description:
        FailureMode.objects.filter(pk=mode.pk, decisions=None, sightings=None, cases=None).delete()
