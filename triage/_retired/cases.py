from django.db.models import QuerySet

from triage.models.cases import Case
from triage.models.projects import Project


def retired_cases(project: Project) -> QuerySet[Case]:
    cases = project.cases.filter(retirement__isnull=False)
    return cases.select_related("in_force", "retirement__successor").order_by("id")
