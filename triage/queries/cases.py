from django.db.models import QuerySet

from triage.core.naming import first_free
from triage.models.cases import Case, State, Version
from triage.models.projects import Project
from triage.queries.lookup import one


def list_cases(project: Project, *, state: str = "") -> QuerySet[Case]:
    cases = project.cases.select_related("latest", "in_force", "owner", "mark__owner").order_by("-updated_at", "-id")
    return cases.filter(state=state) if state else cases.exclude(state=State.WITHDRAWN)


def get_case(project: Project, key: str) -> Case:
    return one(project.cases.select_related("latest", "in_force", "owner", "mark__owner"), f'case "{key}"', key=key)


def get_version(case: Case, number: int) -> Version:
    return one(case.versions.all(), f"version {number} of {case.key}", number=number)


def cases_in_force(project: Project) -> QuerySet[Case]:
    cases = project.cases.filter(in_force__isnull=False, retirement=None)
    return cases.select_related("in_force", "mark__owner").order_by("id")


def retired_cases(project: Project) -> QuerySet[Case]:
    cases = project.cases.filter(retirement__isnull=False)
    return cases.select_related("in_force", "retirement__successor").order_by("id")


def free_key(project: Project, wanted: str) -> str:
    return first_free(wanted, set(project.cases.filter(key__startswith=wanted[:90]).values_list("key", flat=True)))
