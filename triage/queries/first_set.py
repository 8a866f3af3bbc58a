"""What users ask for, by the latest survey of a project's traffic."""

from django.db.models import Count, Prefetch, Q, QuerySet

from triage.models.cases import ENDED, State
from triage.models.first_set import Intent, Placement, Survey
from triage.models.projects import Project
from triage.queries.lookup import one
from triage.queries.sessions import LONG_FIELDS_JOINED


def survey_of(project: Project) -> Survey | None:
    return Survey.objects.filter(project=project).first()


def intents_by_traffic(project: Project) -> QuerySet[Intent]:
    """The busiest first, each with `name`, `size`, `share`, and the `case_count` made from its sessions."""
    living = [state for state in State.values if state not in ENDED]
    cases = Count("placements__session__cases", filter=Q(placements__session__cases__state__in=living))
    return Intent.objects.filter(survey__project=project).annotate(case_count=cases).order_by("-size", "id")


def reading_list(project: Project) -> QuerySet[Intent]:
    """The same, each with the placements that are `offered` for reading."""
    offered = best_first(Placement.objects.exclude(offered_as=""))
    return intents_by_traffic(project).prefetch_related(Prefetch("placements", offered, to_attr="offered"))


def get_intent(project: Project, pk: int) -> Intent:
    return one(intents_by_traffic(project), "such intent: the sessions may have been clustered again", pk=pk)


def best_first(placements: QuerySet[Placement]) -> QuerySet[Placement]:
    """Those with no flag, then the rest, each from the centre outwards."""
    light = placements.select_related("session").defer(*LONG_FIELDS_JOINED)
    return light.alias(is_flagged=Q(session__flagged_at__isnull=False)).order_by("is_flagged", "id")
