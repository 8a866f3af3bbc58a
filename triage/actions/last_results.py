"""Keeping the copy of each case's last verdict, by which the list of cases is filtered."""

from collections import defaultdict

from django.db.models import QuerySet

from triage.core.batches import batched
from triage.models.cases import Case
from triage.models.projects import Project
from triage.queries.recent_results import last_verdicts


def copy_last_verdicts(project: Project, cases: QuerySet[Case]) -> None:
    """Call it in the transaction that finishes a run, or changes the current agent."""
    # Locked in one order, so that two runs ending together cannot deadlock.
    stored = dict(cases.select_for_update(no_key=True).order_by("id").values_list("id", "last_verdict"))
    changed: dict[str, list[int]] = defaultdict(list)
    for pk, verdict in last_verdicts(project, cases).items():
        if verdict != stored.get(pk):
            changed[verdict].append(pk)
    for verdict, ids in changed.items():
        for batch in batched(ids, 5000):
            Case.objects.filter(pk__in=batch).update(last_verdict=verdict)
