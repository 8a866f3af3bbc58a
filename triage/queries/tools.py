from collections.abc import Iterator

from django.db.models import QuerySet

from triage.core.cases.catalogue import Catalogue, catalogue_of
from triage.core.transcript import Call
from triage.models.projects import Project
from triage.models.tools import Tool
from triage.queries.lookup import one

SESSIONS_TO_LEARN_FROM = 1000


def list_tools(project: Project) -> QuerySet[Tool]:
    return project.tools.order_by("name")


def get_tool(project: Project, name: str) -> Tool:
    return one(project.tools.all(), f'tool "{name}"', name=name)


def project_catalogue(project: Project) -> Catalogue:
    return catalogue_of(tool.to_core() for tool in list_tools(project))


def recent_calls(project: Project) -> Iterator[Call]:
    sessions = project.sessions.filter(call_count__gt=0).order_by("-id")[:SESSIONS_TO_LEARN_FROM]
    return (call for session in sessions.iterator(100) for call in session.transcript.calls)
