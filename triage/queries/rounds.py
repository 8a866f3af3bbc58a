"""Rounds, and what was decided in them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import Aggregate, Count, Exists, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from triage.core.errors import Conflict, Forbidden, Refusal
from triage.models.people import Member
from triage.models.projects import Project
from triage.models.rounds import Decision, Entry, Group, Outcome, Round, Schedule
from triage.models.sessions import Session, Triage
from triage.queries.lookup import one


def schedule_of(project: Project) -> Schedule:
    """Until an admin says otherwise: Mondays at nine, UTC."""
    return Schedule.objects.filter(project=project).first() or Schedule(project_id=project.pk, since=project.created_at)


def next_opening(project: Project) -> datetime | None:
    """In the project's time zone."""
    if (cadence := schedule_of(project).cadence) is None:
        return None
    return cadence.opens_at(cadence.next_after(timezone.now())).astimezone(ZoneInfo(cadence.zone))


def due_day(project: Project, now: datetime) -> date | None:
    """The day of a round that should open now. A round opened since it fell due stands for it, and for any missed."""
    cadence = schedule_of(project).cadence
    if cadence is None or (day := cadence.last_due(now)) is None:
        return None
    return None if project.rounds.filter(Q(due_on=day) | Q(opened_at__gte=cadence.opens_at(day))).exists() else day


def current_round(project: Project) -> Round | None:
    return project.rounds.filter(closed_at=None).select_related("owner").first()


def list_rounds(project: Project) -> QuerySet[Round]:
    return project.rounds.select_related("owner", "closed_by").order_by("-number")


def get_round(project: Project, number: int) -> Round:
    return one(list_rounds(project), f"round {number}", number=number)


def get_group(project: Project, pk: int) -> Group:
    return one(Group.objects.select_related("round", "like_mode"), "such group", pk=pk, round__project=project)


def get_decision(project: Project, pk: int) -> Decision:
    return one(Decision.objects.select_related("round"), "such decision", pk=pk, round__project=project)


def open_entry(session: Session) -> Entry | None:
    """The session's place in the open round."""
    return session.entries.filter(round__closed_at=None).select_related("round", "group", "decision").first()


def unplaced_sessions(round_: Round) -> QuerySet[Session]:
    """Those that wait for triage and are not in this round."""
    placed = round_.entries.filter(session=OuterRef("pk"))
    return Session.objects.filter(~Exists(placed), project=round_.project_id, triage=Triage.OPEN)


def flagged_again(round_: Round) -> QuerySet[Entry]:
    """Those that were settled in this round and have had a new flag since. They wait for the next."""
    settled = round_.entries.filter(decision__isnull=False).exclude(decision__outcome=Outcome.LATER)
    return settled.filter(session__triage=Triage.OPEN)


def decisions_of(round_: Round) -> QuerySet[Decision]:
    """Each with the id and the `summary` of its most typical session, if one is left."""
    typical = Entry.objects.filter(decision=OuterRef("pk")).order_by("-typicality", "id")
    return (
        round_.decisions.select_related("by", "mode", "case")
        .annotate(
            typical=Subquery(typical.values("session")[:1]), summary=Subquery(typical.values("session__summary")[:1])
        )
        .order_by("id")
    )


def undoable_entries() -> QuerySet[Entry]:
    """All but those that became a case by their decision, which only withdrawing the case takes back."""
    made_its_case = Decision.objects.filter(pk=OuterRef("decision"), case__source=OuterRef("session"))
    return Entry.objects.filter(~Exists(made_its_case))


def undoable_by(member: Member) -> QuerySet[Decision]:
    """What this person can undo now. Every button that offers it asks here, and so does the action."""
    left = undoable_entries().filter(decision=OuterRef("pk"))
    decisions = Decision.objects.filter(Exists(left), round__project=member.project, round__closed_at=None)
    if not member.can_write:
        return decisions.none()
    return decisions if member.is_admin else decisions.filter(by=member.user)


def undo_refusal(member: Member, decision: Decision) -> Refusal | None:
    """Why a decision is not among those."""
    if undoable_by(member).filter(pk=decision.pk).exists():
        return None
    if decision.by_id != member.user_id and not member.is_admin:
        return Forbidden(f"That was {decision.by}'s decision. Only they, or an admin, can undo it.")
    return Conflict("There is nothing to undo: it was undone already, or it made a case, which can be withdrawn.")


def last_to_undo(member: Member, round_: Round) -> Decision | None:
    return undoable_by(member).filter(round=round_, by=member.user).select_related("mode").order_by("-id").first()


@dataclass(frozen=True)
class RoundTally:
    """A round's sessions."""

    total: int
    later: int
    undecided: int

    @property
    def decided(self) -> int:
        return self.total - self.later - self.undecided


def tallies_of(rounds: Iterable[Round]) -> dict[int, RoundTally]:
    """By round. A decision counts the sessions that it covered, so that erasing them does not change the record."""
    decisions = Decision.objects.filter(round=OuterRef("pk")).values("round")
    undecided = Entry.objects.filter(round=OuterRef("pk"), decision=None).values("round")
    figures = Round.objects.filter(pk__in=[round_.pk for round_ in rounds]).values_list(
        "pk",
        _figure(decisions, Sum("size")),
        _figure(decisions.filter(outcome=Outcome.LATER), Sum("size")),
        _figure(undecided, Count("id")),
    )
    return {pk: RoundTally(covered + left, later, left) for pk, covered, later, left in figures}


def _figure(rows: QuerySet[Any, Any], aggregate: Aggregate) -> Coalesce:
    return Coalesce(Subquery(rows.annotate(figure=aggregate).values("figure")), 0)


def tally_of(round_: Round) -> RoundTally:
    return tallies_of([round_])[round_.pk]
