"""The last few results of each case in a list, in two queries however long the history is."""

from collections import defaultdict
from collections.abc import Collection
from itertools import islice

from django.db.models import F, OuterRef, Q, Subquery

from triage.models.projects import Project
from triage.models.runs import Result

RECENT = 6
#: SQLite limits how many conditions one query may join.
_CASES_A_QUERY = 200


def recent_results(project: Project, keys: Collection[str]) -> dict[str, list[Result]]:
    """By the case's id, newest first."""
    finished = Result.objects.exclude(verdict="").order_by("-id")
    oldest = finished.filter(case=OuterRef("pk"), key=OuterRef("key")).values("id")[RECENT - 1 : RECENT]
    starts = project.cases.filter(key__in=keys).annotate(start=Subquery(oldest)).values_list("pk", "key", "start")
    ranges = (Q(case=pk, key=key, id__gte=start or 0) for pk, key, start in starts)
    found: dict[str, list[Result]] = defaultdict(list)
    while some := list(islice(ranges, _CASES_A_QUERY)):
        results = finished.filter(Q(*some, _connector=Q.OR)).only("key", "verdict", "run_id")
        for result in results.annotate(agent_label=F("run__agent_label")):
            found[result.key].append(result)
    return {key: found[key][:RECENT] for key in keys}
