from django.db.models import QuerySet

from triage.models.cases import Case
from triage.models.pins import Pin
from triage.models.projects import Project
from triage.models.runs import Trial
from triage.models.sessions import Session
from triage.queries.lookup import one
from triage.queries.sessions import LONG_FIELDS, SessionFilter, search_sessions


def pins_of(case: Case) -> QuerySet[Pin]:
    return case.pins.select_related("session", "trial__result__run").defer("trial__raw_replies", "trial__result__body")


def get_pin(case: Case, pk: int) -> Pin:
    return one(case.pins.all(), "such pin", pk=pk)


def get_trial(project: Project, pk: int) -> Trial:
    trials = Trial.objects.filter(result__run__project=project).select_related("result__case__latest")
    return one(trials.defer("raw_replies"), "such trial", pk=pk)


def sessions_to_pin(project: Project, words: str) -> list[Session]:
    """The session with this id, then the newest that hold these words."""
    return list(search_sessions(project, SessionFilter(q=words)).defer(*LONG_FIELDS)[:5])


def trial_of(case: Case, run: int, number: int) -> Trial:
    trials = Trial.objects.filter(result__case=case, result__key=case.key, result__run=run)
    return one(trials, f"trial {number} of {case.key} in run {run}", number=number)
