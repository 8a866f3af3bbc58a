"""Searching a project's traffic for house rules."""

from triage.actions.jobs import Lease
from triage.actions.rule_suggestions import abandon_search, save_search
from triage.core.batches import batched
from triage.core.habits.suggestions import find_habits
from triage.core.transcript import Transcript
from triage.jobs.leases import check_stopping
from triage.jobs.registry import job
from triage.models.projects import Project
from triage.models.rule_suggestions import RuleSearch
from triage.queries.rule_suggestions import MOST_SESSIONS, catalogue_digest, sessions_to_search, written_rules
from triage.queries.tools import project_catalogue


@job(give_up=abandon_search, attempts=3)
def search_for_rules(lease: Lease) -> None:
    if (search := RuleSearch.objects.filter(pk=lease.subject, is_running=True).first()) is None:
        return
    catalogue, sessions = project_catalogue(search.project), _transcripts(search.project)
    habits = []
    for habit in find_habits(sessions, catalogue, written_rules(search.project)):
        check_stopping()
        habits.append(habit)
    save_search(lease, search, habits, list(sessions), catalogue_digest(catalogue))


def _transcripts(project: Project) -> dict[int, Transcript]:
    ids = sorted(sessions_to_search(project).values_list("pk", flat=True)[:MOST_SESSIONS])
    transcripts = {}
    for some in batched(ids, 200):
        check_stopping()
        for session in project.sessions.filter(pk__in=some).only("project", "body").order_by("id"):
            transcripts[session.pk] = session.transcript
    return transcripts
