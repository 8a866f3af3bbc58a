"""A round's queue: its groups in order, why they rank so, and how they stand to the golden set."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from django.db.models import Count, Max, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from triage.core.session import FLAG_REASONS
from triage.core.traffic.keywords import Terms, shared_words
from triage.core.traffic.ranking import RankingFacts, flag_reason, gravest
from triage.core.transcript import Message
from triage.models.cases import Case
from triage.models.failure_modes import FailureMode
from triage.models.rounds import Decision, Entry, Group, Round
from triage.models.sessions import Session
from triage.queries.failure_modes import verdicts_now
from triage.queries.sessions import LONG_FIELDS_JOINED


@dataclass(frozen=True)
class Place:
    group_id: int
    undecided: int


@dataclass(frozen=True)
class CoverageMark:
    """`passing`: the case is too weak, or the fault is back. `rule`: its sessions break a house rule."""

    kind: Literal["new", "known", "passing", "rule"]
    mode: FailureMode | None = None
    case: Case | None = None
    #: How the case last did on the current agent.
    verdict: str = ""


@dataclass(frozen=True)
class QueueRow:
    group: Group
    #: The first request of its most typical session, or the name of the house rule that its sessions break.
    title: str
    standing: RankingFacts
    undecided: int
    mark: CoverageMark
    #: The latest, once none of its sessions is undecided.
    decision: Decision | None

    @property
    def size(self) -> int:
        return self.standing.size

    @property
    def why(self) -> str:
        return self.standing.why(timezone.now())

    @property
    def flag(self) -> str:
        """Its gravest, unless that says nothing."""
        reason = gravest(self.standing.reasons)
        return "" if reason == "other" else FLAG_REASONS[flag_reason(reason)]


def queue_of(round_: Round) -> list[Place]:
    """Every group that has a session, by rank."""
    counts = round_.entries.values_list("group").annotate(waiting=Count("id", filter=Q(decision=None)))
    return [Place(*row) for row in counts.order_by("-group__score", "group")]


def next_undecided(queue: Sequence[Place], after: int | None = None) -> int | None:
    start = next((at + 1 for at, place in enumerate(queue) if place.group_id == after), 0)
    return next((place.group_id for place in (*queue[start:], *queue[:start]) if place.undecided), None)


def members_of(group: Group) -> QuerySet[Entry]:
    return most_typical_first(group.entries.all())


def most_typical_first(entries: QuerySet[Entry]) -> QuerySet[Entry]:
    return entries.select_related("session", "decision").defer(*LONG_FIELDS_JOINED).order_by("-typicality", "id")


def standings(entries: QuerySet[Entry]) -> dict[int, RankingFacts]:
    """By group."""
    parts = defaultdict(list)
    figures = {"size": Count("id"), "latest": Max("happened_at"), "old": Count("id", filter=Q(carried=True))}
    for group, *part in entries.values_list("group", "reason").annotate(**figures):
        parts[group].append(part)
    return {
        group: RankingFacts({row[0]: row[1] for row in rows}, max(row[2] for row in rows), sum(row[3] for row in rows))
        for group, rows in parts.items()
    }


def rows_of(places: Sequence[Place]) -> list[QueueRow]:
    ids = [place.group_id for place in places]
    entries, own = Entry.objects.filter(group__in=ids), Entry.objects.filter(group=OuterRef("pk"))
    title = Subquery(own.order_by("-typicality", "id").values("session__summary")[:1])
    groups = Group.objects.annotate(title=title).select_related("like_mode", "like_case")
    found = groups.defer("like_case__search_text").prefetch_related("like_mode__cases").in_bulk(ids)
    decisions = _decisions([place.group_id for place in places if not place.undecided])
    facts, marks = standings(entries), _marks(list(found.values()))
    return [
        QueueRow(
            found[pk], _rule_name(marks[pk]) or found[pk].title, facts[pk], undecided, marks[pk], decisions.get(pk)
        )
        for pk, undecided in ((place.group_id, place.undecided) for place in places)
        if pk in found and pk in facts
    ]


def _rule_name(mark: CoverageMark) -> str:
    return mark.case.name if mark.kind == "rule" and mark.case else ""


def _decisions(group_ids: list[int]) -> dict[int, Decision | None]:
    latest = dict(Entry.objects.filter(group__in=group_ids).values_list("group").annotate(Max("decision")))
    found = Decision.objects.select_related("by", "mode", "case").in_bulk([*filter(None, latest.values())])
    return {group: found.get(pk) for group, pk in latest.items()}


def _cases_like(group: Group) -> list[Case]:
    if group.like_mode:
        return list(group.like_mode.cases.all())
    return [group.like_case] if group.like_case else []


def _marks(groups: list[Group]) -> dict[int, CoverageMark]:
    verdicts = verdicts_now(case.pk for group in groups for case in _cases_like(group))
    return {group.pk: _mark(group, verdicts) for group in groups}


def _mark(group: Group, verdicts: dict[int, str]) -> CoverageMark:
    """If any of a mode's cases still fails, the set has caught it."""
    if group.like_case and group.like_case.house_rule:
        return CoverageMark("rule", case=group.like_case)
    in_force = [case for case in _cases_like(group) if case.pk in verdicts]
    case = min(in_force, key=lambda case: ("fail", "pass", "").index(verdicts[case.pk]), default=None)
    if case is None:
        return CoverageMark("known", group.like_mode) if group.like_mode else CoverageMark("new")
    return CoverageMark("passing" if verdicts[case.pk] == "pass" else "known", group.like_mode, case, verdicts[case.pk])


@dataclass(frozen=True)
class Likeness:
    """What a session has in common with what its group was marked as like."""

    words: list[str]
    tools: list[str]
    errors: list[str]
    #: A session of the failure mode, to compare with.
    example: Session | None = None


def evidence_for(mark: CoverageMark, session: Session) -> Likeness | None:
    if mark.kind == "rule":
        return None
    latest = mark.mode.sightings.exclude(session=session).order_by("-happened_at") if mark.mode else None
    sightings = latest.prefetch_related("session")[:5] if latest is not None else []
    found = [_common(session, seen.session.transcript.messages, example=seen.session) for seen in sightings]
    if not found and mark.case and mark.case.in_force:
        spec = mark.case.in_force.spec
        found = [_common(session, spec.messages, Terms.of_case(spec))]
    return max(found, key=lambda one: len(one.words) + len(one.tools) + len(one.errors), default=None)


def _common(
    session: Session, messages: Sequence[Message], terms: Terms | None = None, example: Session | None = None
) -> Likeness:
    ours, theirs = Terms.of(session.transcript.messages), terms or Terms.of(messages)
    said = (" \n".join(m.text for m in side if m.role == "user") for side in (session.transcript.messages, messages))
    words = shared_words(next(said), next(said))
    return Likeness(words, sorted(ours.tools & theirs.tools), sorted(ours.failed & theirs.failed), example)
