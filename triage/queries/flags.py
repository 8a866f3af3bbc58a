from collections import Counter
from dataclasses import dataclass

from django.db.models import QuerySet

from triage.core.traffic.flag_rules import RULES, FlagRules
from triage.models.flags import FlagSettings
from triage.models.projects import Project
from triage.models.sessions import Session

RECENT = 200


@dataclass(frozen=True)
class Forecast:
    """How many of the recent sessions each rule would flag, and how many any of them would."""

    sessions: int
    by_rule: Counter[str]
    by_any: int


def flag_rules_of(project: Project) -> FlagRules:
    return FlagRules.from_json(
        FlagSettings.objects.filter(project=project).values_list("rules", flat=True).first() or {}
    )


def recent_sessions(project: Project) -> QuerySet[Session]:
    return project.sessions.defer("stand_ins").prefetch_related("flags").order_by("-id")[:RECENT]


def forecast(project: Project, rules: FlagRules, sessions: int = RECENT) -> Forecast:
    raised = [[name for name, _ in rules.tried(row.to_core(), RULES)] for row in recent_sessions(project)[:sessions]]
    return Forecast(len(raised), Counter(name for names in raised for name in names), sum(map(bool, raised)))
