"""Filling a round with groups, and correcting them."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.jobs import Lease, hold
from triage.actions.locks import lock
from triage.actions.rounds import round_to_change, save_round
from triage.core.errors import Conflict, InvalidInput
from triage.models.people import Member
from triage.models.rounds import Entry, Group, Outcome, Round
from triage.models.sessions import Session
from triage.queries.groups import queue_of, standings
from triage.queries.rounds import tally_of, unplaced_sessions

#: Sessions that join a group later are not what it is typically about.
_NEWCOMER = 0.5


@dataclass(frozen=True)
class Found:
    """A group as a worker found it. Neither it nor its entries are saved yet."""

    group: Group
    entries: list[Entry]
    #: A group already in the round that it is like.
    joins: int | None = None


@transaction.atomic
def save_groups(lease: Lease, round_: Round, found: Sequence[Found]) -> None:
    """People may have decided sessions, or merged groups or failure modes, while the worker was busy."""
    hold(lease, progressed=True)
    lock(round_.project)
    if lock(round_).closed_at:
        return
    waiting, carried = set(unplaced_sessions(round_).values_list("pk", flat=True)), _left_before(round_)
    joinable = {place.group_id for place in queue_of(round_) if place.undecided}
    found = [one for one in found if any(entry.session_id in waiting for entry in one.entries)]
    modes = set(round_.project.failure_modes.values_list("pk", flat=True))
    for one in found:
        if one.group.like_mode_id not in modes:
            one.group.like_mode_id = None
    Group.objects.bulk_create([one.group for one in found if one.joins not in joinable], batch_size=500)
    for one in found:
        for entry in one.entries:
            entry.group_id, entry.carried = one.group.pk or one.joins or 0, entry.session_id in carried
            entry.typicality *= 1 if one.group.pk else _NEWCOMER
    entries = [entry for one in found for entry in one.entries if entry.session_id in waiting]
    Entry.objects.bulk_create(entries, batch_size=500)
    round_.groups.filter(pk__in=joinable.intersection(one.joins for one in found)).update(revision=F("revision") + 1)
    _rank(round_.entries.all())
    save_round(round_)


def _left_before(round_: Round) -> set[int]:
    before = Entry.objects.filter(round__project=round_.project_id, round__number=round_.number - 1)
    left = before.filter(Q(decision=None) | Q(decision__outcome=Outcome.LATER))
    return set(left.values_list("session", flat=True))


def _rank(entries: QuerySet[Entry]) -> None:
    now = timezone.now()
    scored = [Group(pk=pk, score=standing.score(now)) for pk, standing in standings(entries).items()]
    Group.objects.bulk_update(scored, ["score"], batch_size=200)


@transaction.atomic
def finish_grouping(lease: Lease, trouble: str = "") -> None:
    hold(lease)
    if (round_ := Round.objects.filter(pk=lease.subject).first()) is None:
        return
    lock(round_.project)
    if lock(round_).closed_at:
        return
    if round_.first_ready_at is None:
        round_.first_ready_at = timezone.now()
        record(
            round_.project, "round.ready", round_.number, sessions=tally_of(round_).total, groups=len(queue_of(round_))
        )
    round_.status, round_.trouble = Round.READY, trouble
    save_round(round_)


@transaction.atomic
def move_out(*, by: Member, group: Group, session: Session) -> Group:
    """The session becomes a group of its own, to be decided alone or merged into another."""
    round_ = round_to_change(by, group.round)
    entry = group.entries.filter(session=session, decision=None).first()
    if entry is None:
        raise Conflict("That session has just been decided or moved. Reload the page.")
    if group.entries.count() == 1:
        raise InvalidInput("It is the only session of its group.")
    entry.group = round_.groups.create(like_mode_id=group.like_mode_id, like_case_id=group.like_case_id)
    entry.typicality = 1
    entry.save()
    _rank(Entry.objects.filter(group__in=[group, entry.group]))
    save_round(round_)
    record(by, "group.split", round_.number, session=session.pk)
    return entry.group


@transaction.atomic
def merge_groups(*, by: Member, group: Group, into: Group) -> None:
    round_ = round_to_change(by, group.round)
    if into == group or into.round_id != round_.pk:
        raise InvalidInput("Pick another group of this round.")
    if not all(one.entries.filter(decision=None).exists() for one in (group, into)):
        raise Conflict("One of the two groups has just been decided or merged. Reload the page.")
    group.entries.update(group=into, typicality=F("typicality") * _NEWCOMER)
    Group.objects.filter(pk=into.pk).update(revision=F("revision") + 1)
    _rank(into.entries.all())
    save_round(round_)
    record(by, "group.merged", round_.number, group=group.pk, into=into.pk)
