"""The progress of work that was too large for its request."""

from dataclasses import asdict

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.operations import is_large, queue_operation
from triage.actions.run_requests import RunRequest, start_runs, where_to_watch
from triage.core.values import JsonObject
from triage.models.operations import OperationKind, OperationStatus
from triage.models.people import Role
from triage.queries.operations import ahead_of, get_operation
from triage.views.base import Request, done, route

_SECTIONS = {OperationKind.RELEASE.value: "releases", OperationKind.RUN.value: "runs"}


def hand_over(request: Request, kind: OperationKind, asked: JsonObject) -> HttpResponse:
    return done(request, queue_operation(by=request.member, kind=kind, asked=asked).get_absolute_url())


def start_or_hand_over(request: Request, asked: RunRequest) -> HttpResponse:
    if is_large(OperationKind.RUN, asked.cases_to_read(request.project)):
        return hand_over(request, OperationKind.RUN, asdict(asked))
    return done(request, where_to_watch(start_runs(by=request.member, asked=asked)))


def operation(request: Request, pk: int) -> HttpResponse:
    """Someone who is watching when it ends goes on to what it made, unless it has something to tell them."""
    found = get_operation(request.project, pk)
    if request.htmx and found.status == OperationStatus.FINISHED and not found.notes:
        return done(request, found.url, found.message)
    section = _SECTIONS.get(found.kind, "cases")
    context = {
        "operation": found,
        "ahead": ahead_of(found) if found.status == OperationStatus.QUEUED else None,
        "section": section,
        "section_url": request.project.url(section),
    }
    return render(request, "operations/detail.html", context)


urlpatterns = [route("operations/<int:pk>/", operation, Role.AUTHOR)]
