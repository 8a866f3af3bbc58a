"""A round's queue: its groups in order, why they rank so, and how they stand to the golden set."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from django.db.models import Count, F, Max, OuterRef, Q, QuerySet, Subquery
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
from triage.queries.sessions import LONG_FIELDS_JOINED, SessionFilter, cases_made, search_sessions

#: How many groups are listed to merge into. A search finds the rest.
MOST_TARGETS = 200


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
    #: The one that covers most of it, once none of its sessions is undecided.
    decision: Decision | None
    #: Those that were made from its sessions.
    cases: list[Case] = field(default_factory=list)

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


def _titled_groups() -> QuerySet[Any]:
    own = Entry.objects.filter(group=OuterRef("pk"))
    groups = Group.objects.annotate(title=Subquery(own.order_by("-typicality", "id").values("session__summary")[:1]))
    return groups.select_related("like_case").defer("like_case__search_text")


def _title(group: Any) -> str:
    return str(group.like_case.name if group.like_case and group.like_case.house_rule else group.title or "")


def rows_of(places: Sequence[Place]) -> list[QueueRow]:
    ids = [place.group_id for place in places]
    found = _titled_groups().select_related("like_mode").prefetch_related("like_mode__cases").in_bulk(ids)
    decisions = _decisions([place.group_id for place in places if not place.undecided])
    facts, marks = standings(Entry.objects.filter(group__in=ids)), _marks(list(found.values()))
    cases: dict[int, list[Case]] = defaultdict(list)
    for case in cases_made().annotate(group=F("source__entries__group")).filter(group__in=ids):
        cases[case.group].append(case)
    return [
        QueueRow(found[pk], _title(found[pk]), facts[pk], undecided, marks[pk], decisions.get(pk), cases[pk])
        for pk, undecided in ((place.group_id, place.undecided) for place in places)
        if pk in found and pk in facts
    ]


def _decisions(group_ids: list[int]) -> dict[int, Decision | None]:
    covered = Entry.objects.filter(group__in=group_ids).values_list("group", "decision").annotate(size=Count("id"))
    widest = {group: pk for group, pk, _ in covered.order_by("size", "decision")}
    found = Decision.objects.select_related("by", "mode", "case").in_bulk([*filter(None, widest.values())])
    return {group: found.get(pk) for group, pk in widest.items()}


def decisions_in(group: Group) -> QuerySet[Decision]:
    """The widest first, each with how many of the group's sessions it `covers`."""
    decisions = Decision.objects.filter(entries__group=group).annotate(covers=Count("entries"))
    return decisions.select_related("by", "mode", "case").order_by("-covers", "-id")


@dataclass(frozen=True)
class MergeTargets:
    #: The id, the title and the undecided sessions of those that are listed.
    listed: list[tuple[int, str, int]]
    #: How many more there are.
    unlisted: int


def merge_targets(group: Group, queue: Sequence[Place], words: str = "") -> MergeTargets:
    """The other undecided groups, by rank. With `words`, those with a session that they find; the best find first."""
    places = [place for place in queue if place.undecided and place.group_id != group.pk]
    if words.strip():
        sessions = search_sessions(group.round.project, SessionFilter(q=words)).filter(entries__round=group.round_id)
        holding = list(sessions.prefetch_related(None).values_list("entries__group", flat=True))
        wanted = set(holding)
        places = [place for place in places if place.group_id in wanted]
        places.sort(key=lambda place: place.group_id != holding[0])
    shown = places[:MOST_TARGETS]
    found = _titled_groups().in_bulk([place.group_id for place in shown])
    listed = [(place.group_id, _title(found[place.group_id]), place.undecided) for place in shown]
    return MergeTargets(listed, len(places) - len(shown))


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
