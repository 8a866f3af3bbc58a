"""A project's house rules."""

from django.db.models import QuerySet

from triage.core.cases.case import CaseSpec
from triage.models.cases import Case
from triage.models.projects import Project
from triage.queries.cases import cases_in_force


def rule_cases_in_force(project: Project) -> QuerySet[Case]:
    return cases_in_force(project).filter(house_rule=True)


def rules_in_force(project: Project) -> list[CaseSpec]:
    return [case.in_force.spec for case in rule_cases_in_force(project) if case.in_force]
