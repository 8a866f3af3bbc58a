"""Opening rounds on their cadence, and grouping their sessions."""

from collections.abc import Sequence
from dataclasses import replace

from django.db.models import QuerySet
from django.utils import timezone

from triage.actions.groups import Found, finish_grouping, save_groups
from triage.actions.jobs import Lease
from triage.actions.rounds import open_due_rounds
from triage.core.batches import batched
from triage.core.cases.case import WEIGHTS
from triage.core.session import FlagData
from triage.core.traffic.keywords import Terms
from triage.core.traffic.ranking import gravest, rule_reason
from triage.jobs.house_rules import check_waiting
from triage.jobs.leases import check_stopping
from triage.jobs.registry import every, job
from triage.models.rounds import Entry, Group, Round
from triage.models.sessions import Session
from triage.queries.cases import cases_in_force
from triage.queries.groups import queue_of
from triage.queries.house_rules import rule_cases_in_force
from triage.queries.rounds import unplaced_sessions

#: Sessions grouped at once. Those of a later batch join the groups that they are like.
BATCH = 5000
#: Sessions that stand for a group or a failure mode when it is compared.
EXAMPLES = 10
_JOINABLE_GROUPS = 500


@every(60)
def open_rounds() -> None:
    open_due_rounds(timezone.now())


@job(give_up=finish_grouping, attempts=3)
def group_round(lease: Lease) -> None:
    while round_ := Round.objects.filter(pk=lease.subject, closed_at=None).first():
        # Otherwise a round that is opened just after an import would miss what the house rules are about to flag.
        check_waiting(lease, round_.project)
        by_rule = _read(round_)
        found = []
        for rule_id, (entries, terms) in by_rule.items():
            found += [_rule_group(round_, rule_id, entries, terms)] if rule_id else _find_groups(round_, entries, terms)
        if found:
            save_groups(lease, round_, found)
        if sum(len(one.entries) for one in found) < BATCH:
            return finish_grouping(lease)
    return None


def _terms(session: Session) -> Terms:
    return Terms.of(session.transcript.messages, [FlagData(flag.reason, flag.note) for flag in session.flags.all()])


def _read(round_: Round) -> dict[int | None, tuple[list[Entry], list[Terms]]]:
    """By the gravest house rule that each session breaks, if any.

    It reads a few hundred bodies at a time, of which only the terms are kept.
    """
    ids = list(unplaced_sessions(round_).order_by("-id").values_list("pk", flat=True)[:BATCH])
    severities = {rule.pk: rule.in_force.spec.severity for rule in rule_cases_in_force(round_.project) if rule.in_force}
    by_rule: dict[int | None, tuple[list[Entry], list[Terms]]] = {}
    for some in batched(ids, 200):
        check_stopping()
        for session in _with_flags(Session.objects.filter(pk__in=some).order_by("-id")):
            reasons, rules = [], []
            for flag in session.flags.all():
                if flag.house_rule_id and flag.house_rule_id in severities:
                    reasons.append(rule_reason(severities[flag.house_rule_id]))
                    rules.append(flag.house_rule_id)
                else:
                    reasons.append(flag.reason)
            gravest_rule = max(sorted(rules), key=lambda pk: WEIGHTS[severities[pk]], default=None)
            entries, terms = by_rule.setdefault(gravest_rule, ([], []))
            at = session.started_at or session.received_at
            entries.append(Entry(round=round_, session_id=session.pk, reason=gravest(reasons), happened_at=at))
            terms.append(_terms(session))
    return by_rule


def _rule_group(round_: Round, rule_id: int, entries: list[Entry], terms: list[Terms]) -> Found:
    """Sessions that break one rule are one group, whatever they were about."""
    from triage.core.traffic.grouping import as_one_group

    group = as_one_group(terms)
    for at, typicality in zip(group.members, group.typicality, strict=True):
        entries[at].typicality = typicality
    earlier = round_.groups.filter(like_case=rule_id, entries__isnull=False, entries__decision=None).order_by("id")
    return Found(Group(round=round_, like_case_id=rule_id), entries, earlier.values_list("pk", flat=True).first())


def _with_flags(sessions: QuerySet[Session]) -> QuerySet[Session]:
    return sessions.defer("metadata").prefetch_related("flags")


def _examples(sessions: QuerySet[Session]) -> list[Terms]:
    return [_terms(session) for session in _with_flags(sessions)[:EXAMPLES]]


def _find_groups(round_: Round, entries: list[Entry], terms: list[Terms]) -> list[Found]:
    from triage.core.traffic.grouping import group_sessions

    groups = group_sessions(terms)
    for group in groups:
        for at, typicality in zip(group.members, group.typicality, strict=True):
            entries[at].typicality = typicality
    likes = _likes(round_, [[terms[at] for at in group.members[:EXAMPLES]] for group in groups])
    return [
        Found(Group(round=round_, like_mode_id=mode, like_case_id=case), [entries[at] for at in group.members], joins)
        for group, (mode, case, joins) in zip(groups, likes, strict=True)
    ]


def _likes(round_: Round, groups: Sequence[Sequence[Terms]]) -> list[tuple[int | None, ...]]:
    """For each group, the failure mode, the case and the undecided group that it is like."""
    from triage.core.traffic.grouping import best_matches

    project, sessions = round_.project, Session.objects.all()
    modes = {
        mode.pk: _examples(sessions.filter(sightings__mode=mode).order_by("-id"))
        for mode in project.failure_modes.all()
    }
    in_force = cases_in_force(project).filter(house_rule=False)
    cases = {case.pk: [Terms.of_case(case.in_force.spec)] for case in in_force if case.in_force}
    of_rules = set(round_.groups.filter(like_case__house_rule=True).values_list("pk", flat=True))
    undecided = [place.group_id for place in queue_of(round_) if place.undecided and place.group_id not in of_rules]
    undecided = undecided[:_JOINABLE_GROUPS]
    earlier = {pk: _examples(sessions.filter(entries__group=pk).order_by("-entries__typicality")) for pk in undecided}
    unflagged = [[replace(one, flagged=frozenset()) for one in group] for group in groups]  # as cases are
    matches = best_matches(groups, modes), best_matches(unflagged, cases), best_matches(groups, earlier)
    return list(zip(*matches, strict=True))
