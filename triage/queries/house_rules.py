"""A project's house rules, and how often production breaks them."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Count, DateField, Max, Min, Q, QuerySet
from django.db.models.functions import Coalesce, TruncWeek
from django.utils import timezone

from triage.core.cases.case import CaseSpec
from triage.core.errors import Conflict
from triage.models.cases import Case
from triage.models.flags import FlagSettings
from triage.models.house_rules import RuleBacklog
from triage.models.projects import Project
from triage.models.sessions import Session
from triage.queries.cases import cases_in_force, get_case, list_cases
from triage.queries.sessions import LONG_FIELDS

_WEEKS_SHOWN = 12
_VERSIONS_SHOWN = 12


def list_rules(project: Project) -> QuerySet[Case]:
    return list_cases(project).filter(house_rule=True)


def get_rule(project: Project, key: str) -> Case:
    if not (case := get_case(project, key)).house_rule:
        raise Conflict(f"{key} is a case, and not a house rule.")
    return case


def flagged_by(rule: Case) -> QuerySet[Session]:
    return Session.objects.filter(flags__house_rule=rule).defer(*LONG_FIELDS).order_by("-id")


def rule_cases_in_force(project: Project) -> QuerySet[Case]:
    return cases_in_force(project).filter(house_rule=True)


def rules_in_force(project: Project) -> list[CaseSpec]:
    return [case.in_force.spec for case in rule_cases_in_force(project) if case.in_force]


def backlog_of(project: Project) -> RuleBacklog:
    return RuleBacklog.objects.filter(project=project).first() or RuleBacklog(project=project)


def judge_cap_of(project: Project) -> int:
    return FlagSettings.objects.filter(project=project).values_list("judge_cap", flat=True).first() or 0


def with_recent_breaches(rules: QuerySet[Case]) -> QuerySet[Case]:
    """Each with `recent_breaches`: the sessions that it flagged in the last seven days."""
    recent = Q(breaches__created_at__gte=timezone.now() - timedelta(days=7))
    return rules.annotate(recent_breaches=Count("breaches", filter=recent))


@dataclass(frozen=True)
class BreachCount:
    #: The Monday of a week, or a version of the agent, which may be blank.
    label: date | str
    breaches: int
    sessions: int

    @property
    def share(self) -> float:
        return self.breaches / self.sessions if self.sessions else 0.0


@dataclass(frozen=True)
class BreachCounts:
    #: Newest first.
    by_week: list[BreachCount]
    by_version: list[BreachCount]


def breach_counts(rule: Case) -> BreachCounts:
    """Among the sessions that came while the rule was in force, or since the first that it flagged.

    A session counts in the week in which it took place, where it says when that was.
    """
    approved = rule.versions.aggregate(at=Min("approved_at"))["at"]
    if approved is None:
        return BreachCounts([], [])
    first_flagged = rule.breaches.aggregate(at=Min("session__received_at"))["at"]
    watched = rule.project.sessions.filter(received_at__gte=min(approved, first_flagged or approved))
    if rule.retirement:
        watched = watched.filter(received_at__lte=rule.retirement.accepted_at)
    broken = watched.filter(flags__house_rule=rule)

    week = TruncWeek(Coalesce("started_at", "received_at"), output_field=DateField())
    weeks = watched.annotate(week=week).values_list("week").annotate(Count("id")).order_by("-week")
    broken_by_week = dict(broken.annotate(week=week).values_list("week").annotate(Count("id")))
    by_week = [BreachCount(day, broken_by_week.get(day, 0), count) for day, count in weeks[:_WEEKS_SHOWN]]

    versions = watched.values_list("agent_version").annotate(Count("id"), last=Max("id")).order_by("-last")
    broken_by_version = dict(broken.values_list("agent_version").annotate(Count("id")))
    by_version = []
    for version, count, _ in versions[:_VERSIONS_SHOWN]:
        by_version.append(BreachCount(version, broken_by_version.get(version, 0), count))
    return BreachCounts(by_week, by_version)


def judged_counts(rule: Case) -> dict[str, int]:
    """The sessions that the judge has read for this rule, by verdict."""
    return dict(rule.judgements.exclude(verdict="").values_list("verdict").annotate(Count("id")))
