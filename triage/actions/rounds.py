"""Opening and closing rounds. Every change to triage is made under the project's lock."""

from datetime import date, datetime

from django.db import transaction
from django.db.models import Max, Sum
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.jobs import enqueue
from triage.actions.locks import lock
from triage.core.errors import Conflict, InvalidInput
from triage.core.schedule import zone_named
from triage.models.people import Member, Role, User
from triage.models.projects import Project
from triage.models.rounds import Round
from triage.queries.rounds import current_round, due_day, schedule_of, tally_of, unplaced_sessions


@transaction.atomic
def save_schedule(*, by: Member, weeks: int, weekday: int, hour: int, zone: str, owner: Member | None) -> None:
    by.require(Role.ADMIN)
    zone = zone_named(zone)
    if weeks not in (0, 1, 2) or weekday not in range(7) or hour not in range(24):
        raise InvalidInput("Rounds open every 1 or 2 weeks (0 for never), on a weekday 0 to 6, at an hour 0 to 23.")
    schedule = schedule_of(lock(by.project))
    if (weeks, weekday, hour, zone) != (schedule.weeks, schedule.weekday, schedule.hour, schedule.zone):
        schedule.since = timezone.now()
    schedule.weeks, schedule.weekday, schedule.hour, schedule.zone = weeks, weekday, hour, zone
    schedule.owner = owner.user if owner else None
    schedule.save()
    record(by, "triage.schedule_changed", by.project.slug, weeks=weeks, weekday=weekday, hour=hour, zone=zone)


@transaction.atomic
def open_round(*, by: Member) -> Round:
    """If one is open already, it takes in the sessions that have been flagged since."""
    by.require(Role.AUTHOR)
    if (round_ := current_round(lock(by.project))) is None:
        return _open(by)
    if round_.status == Round.READY and unplaced_sessions(round_).exists():
        round_.status, round_.trouble = Round.GROUPING, ""
        _group_soon(round_)
        record(by, "round.topped_up", round_.number)
    return round_


def open_due_rounds(now: datetime) -> None:
    for project in Project.objects.all():
        if due_day(project, now):
            _open_if_due(project, now)


@transaction.atomic
def _open_if_due(project: Project, now: datetime) -> None:
    if day := due_day(lock(project), now):
        if unfinished := current_round(project):
            _close(project, unfinished)
        _open(project, day, now)


def _open(by: Member | Project, due_on: date | None = None, now: datetime | None = None) -> Round:
    project = by.project if isinstance(by, Member) else by
    number = (project.rounds.aggregate(last=Max("number"))["last"] or 0) + 1
    round_ = Round(project=project, number=number, owner=_owner(project, by), due_on=due_on)
    round_.opened_at = now or timezone.now()
    _group_soon(round_)
    record(by, "round.opened", number)
    return round_


def _owner(project: Project, by: Member | Project) -> User | None:
    """The schedule's owner, or whoever opens it, or the last round's, or the first admin: someone who is still here."""
    writers = project.members.exclude(role=Role.VIEWER).select_related("user").order_by("id")
    last = project.rounds.order_by("-number").values_list("owner", flat=True).first()
    wanted = [schedule_of(project).owner_id, by.user_id if isinstance(by, Member) else None, last]
    people = {member.user_id: member.user for member in sorted(writers, key=lambda member: not member.is_admin)}
    return next((people[pk] for pk in (*wanted, *people) if pk is not None and pk in people), None)


def _group_soon(round_: Round) -> None:
    save_round(round_)
    enqueue("group_round", round_.pk, lane="grouping")


def save_round(round_: Round) -> None:
    """Save a locked round, so that the pages open on it refresh."""
    round_.revision += 1
    round_.save()


def round_to_change(by: Member, round_: Round) -> Round:
    by.require(Role.AUTHOR)
    lock(by.project)
    if lock(round_).closed_at:
        raise Conflict(f"Round {round_.number} is closed. Go to Triage for the current one.")
    return round_


@transaction.atomic
def hand_over_round(*, by: Member, round_: Round, owner: Member) -> None:
    round_to_change(by, round_)
    if not owner.can_write:
        raise InvalidInput(f"{owner.user} is a viewer, and cannot decide sessions.")
    round_.owner = owner.user
    save_round(round_)
    record(by, "round.handed_over", round_.number, owner=owner.user.username)


@transaction.atomic
def close_round(*, by: Member, round_: Round) -> None:
    """What is undecided or put off stays in the queue, for the next round."""
    _close(by, round_to_change(by, round_))


def _close(by: Member | Project, round_: Round) -> None:
    round_.closed_at, round_.closed_by = timezone.now(), by.user if isinstance(by, Member) else None
    round_.status = Round.READY
    save_round(round_)
    tally, people = tally_of(round_), dict(round_.decisions.values_list("by__username").annotate(Sum("size")))
    record(by, "round.closed", round_.number, decided_by=people, left=tally.later + tally.undecided)
