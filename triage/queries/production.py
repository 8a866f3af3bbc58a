"""What has come in from production in the last week."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from triage.core.session import FLAG_REASONS
from triage.models.cases import Case
from triage.models.failure_modes import FailureMode
from triage.models.projects import Project
from triage.models.sessions import Flag, Triage
from triage.queries.house_rules import rule_cases_in_force, with_recent_breaches

WEEK = timedelta(days=7)
#: The reasons are counted in no more flagged sessions than this, so that a busy project's overview stays quick.
MOST_READ = 1000
_SHOWN = 4


@dataclass(frozen=True)
class ProductionWeek:
    last_arrival: datetime
    arrived: int
    flagged: int
    flagged_the_week_before: int
    #: The commonest first: a flag's reason, its label, and how many sessions have it.
    reasons: list[tuple[str, str, int]]
    #: House rules that flagged a session, each with `recent_breaches`.
    broken_rules: list[Case]
    #: Failure modes that were seen, each with `recent_sessions`.
    modes: list[FailureMode]

    @property
    def reasons_cover(self) -> int:
        return min(self.flagged, MOST_READ)


def production_week(project: Project) -> ProductionWeek | None:
    """None until the first session arrives."""
    last_arrival = project.sessions.order_by("-received_at").values_list("received_at", flat=True).first()
    if last_arrival is None:
        return None
    start = timezone.now() - WEEK
    # Naming every state lets the database answer from an index.
    flagged = project.sessions.filter(triage__in=Triage.values, flagged_at__gte=start - WEEK)
    counts = flagged.aggregate(both=Count("flagged_at"), recent=Count("flagged_at", filter=Q(flagged_at__gte=start)))
    newest = flagged.filter(flagged_at__gte=start).order_by("-flagged_at").values("pk")[:MOST_READ]
    flags = Flag.objects.filter(session__in=newest).order_by().values_list("reason")
    reasons = Counter(dict(flags.annotate(Count("session", distinct=True)).order_by("reason")))
    in_force = rule_cases_in_force(project).select_related(None).only("project", "key", "title")
    rules: QuerySet[Any] = with_recent_breaches(in_force)
    modes = project.failure_modes.filter(sightings__happened_at__gte=start).annotate(recent_sessions=Count("sightings"))
    return ProductionWeek(
        last_arrival=last_arrival,
        arrived=project.sessions.filter(received_at__gte=start).count(),
        flagged=counts["recent"],
        flagged_the_week_before=counts["both"] - counts["recent"],
        reasons=[(reason, FLAG_REASONS[reason], count) for reason, count in reasons.most_common(_SHOWN)],
        broken_rules=list(rules.filter(recent_breaches__gt=0).order_by("-recent_breaches", "id")[:_SHOWN]),
        modes=list(modes.order_by("-recent_sessions", "id")[:_SHOWN]),
    )
