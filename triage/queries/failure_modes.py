"""Failure modes: their sessions, their cases, and whether they have come back."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal

from django.db.models import Case as SqlCase
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, Lower, TruncDate
from django.utils import timezone

from triage.core.quality.decoys import passes_an_outage
from triage.models.cases import ENDED, Case
from triage.models.failure_modes import FailureMode, Sighting
from triage.models.projects import Project
from triage.models.runs import Result
from triage.queries.lookup import one
from triage.queries.sessions import LONG_FIELDS_JOINED

WEEKS_SHOWN = 12


def modes_by_name(project: Project) -> QuerySet[FailureMode]:
    return project.failure_modes.order_by(Lower("name"))


def list_modes(project: Project) -> QuerySet[FailureMode]:
    """The most lately seen first, each with `session_count` and `last_seen`."""
    seen = Sighting.objects.filter(mode=OuterRef("pk"))
    modes = project.failure_modes.annotate(
        session_count=Coalesce(Subquery(seen.values("mode").annotate(count=Count("id")).values("count")), 0),
        last_seen=Subquery(seen.order_by("-happened_at").values("happened_at")[:1]),
    )
    return modes.prefetch_related("cases").order_by(F("last_seen").desc(nulls_last=True), "-id")


def modes_without_case(project: Project) -> QuerySet[FailureMode]:
    """A draft counts as a case; a retired or withdrawn one does not."""
    covering = Case.objects.filter(failure_modes=OuterRef("pk")).exclude(state__in=ENDED)
    return list_modes(project).filter(~Exists(covering))


def get_mode(project: Project, pk: int) -> FailureMode:
    return one(project.failure_modes.all(), "such failure mode", pk=pk)


def sightings_of(mode: FailureMode) -> QuerySet[Sighting]:
    rows = mode.sightings.select_related("session").defer(*LONG_FIELDS_JOINED)
    return rows.order_by("-happened_at", "-id")


def _results_in_production() -> QuerySet[Any]:
    """With each one's `outcome`, which is a failure if a variant's is."""
    failed = Q(verdict="fail") | Q(variants_verdict="fail")
    decided = Result.objects.filter(failed | Q(verdict="pass", variants_verdict=""), run__on_current_agent=True)
    return decided.annotate(outcome=SqlCase(When(failed, then=Value("fail")), default=Value("pass")))


def verdicts_now(case_ids: Iterable[int]) -> dict[int, str]:
    """For each case in force, how it last did on the current agent: "pass", "fail", or "" if that is not known."""
    own = {"case": OuterRef("pk"), "key": OuterRef("key"), "fingerprint": OuterRef("in_force__fingerprint")}
    results = _results_in_production().filter(**own)
    cases = Case.objects.filter(pk__in=list(case_ids), in_force__isnull=False, retirement=None)
    latest = cases.annotate(now=Subquery(results.order_by("-id").values("outcome")[:1]))
    return {pk: verdict or "" for pk, verdict in latest.values_list("pk", "now")}


@dataclass(frozen=True)
class Fix:
    state: Literal["no_case", "not_fixed", "holding", "back"]
    #: When a person says that it shipped, or else when its cases began to pass.
    at: datetime | None = None
    sessions_since: int = 0
    #: The date rests on a case that an agent which is down would pass too.
    is_unproven: bool = False


def fix_of(mode: FailureMode) -> Fix:
    cases = list(mode.cases.exclude(state__in=ENDED).select_related("latest", "in_force"))
    at = datetime.combine(mode.fixed_on, time.max, UTC) if mode.fixed_on else _all_passing_since(cases)
    if at is None:
        return Fix("not_fixed" if cases else "no_case")
    since = mode.sightings.filter(happened_at__gt=at).count()
    is_unproven = not mode.fixed_on and any(passes_an_outage((case.in_force or case.latest).spec) for case in cases)
    return Fix("back" if since else "holding", at, since, is_unproven)


def _all_passing_since(cases: list[Case]) -> datetime | None:
    times = [at for case in cases if (at := _passing_since(case))]
    return max(times) if cases and len(times) == len(cases) else None


def _passing_since(case: Case) -> datetime | None:
    """A case that was never seen to fail cannot show a fix."""
    results = _results_in_production().filter(
        case=case, key=case.key, fingerprint=(case.in_force or case.latest).fingerprint
    )
    failure = results.filter(outcome="fail").order_by("-id").values_list("id", flat=True).first()
    passes = results.filter(id__gt=failure).order_by("id") if failure else results.none()
    return passes.values_list("run__created_at", flat=True).first()


def sessions_by_week(mode: FailureMode) -> list[tuple[date, int]]:
    """Each week by its Monday, oldest first, up to this one."""
    today = timezone.now().date()
    mondays = [today - timedelta(today.weekday(), weeks=back) for back in reversed(range(WEEKS_SHOWN))]
    recent = mode.sightings.filter(happened_at__gte=datetime.combine(mondays[0], time.min, UTC))
    counts: Counter[date] = Counter()
    for day, count in recent.values_list(TruncDate("happened_at")).annotate(Count("id")):
        counts[day - timedelta(day.weekday())] += count
    return [(monday, counts[monday]) for monday in mondays]
