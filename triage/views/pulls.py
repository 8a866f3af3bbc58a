"""Settings, Pull: sessions from Langfuse or LangSmith."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from triage.actions.pulls import pull_now, remove_source, save_source
from triage.core.connections.pulls import SERVICE_NAMES
from triage.core.text import counted
from triage.forms.pulls import PullForm
from triage.models.people import Role
from triage.models.pulls import TraceSource
from triage.queries.pulls import pull_standing, source_of
from triage.views.base import POST, Request, done, route
from triage.views.editing import edits

_COUNTS = {
    "created": "new",
    "updated": "updated",
    "duplicates": "unchanged",
    "erased": "erased, so left out",
    "unreadable": "could not be read",
    "without_an_agent": "held no model call, tool call or message",
}


def _service(asked: str | None, source: TraceSource | None) -> str:
    if asked in SERVICE_NAMES:
        return asked
    return source.settings.service if source else "langfuse"


def _result(source: TraceSource) -> str:
    parts = [f"{source.counts[name]:,} {words}" for name, words in _COUNTS.items() if source.counts.get(name)]
    return ", ".join(parts) or ("None came" if source.problem else "Nothing new")


def _next_pull(source: TraceSource) -> str:
    if source.next_at is None:
        return "Paused"
    minutes = round((source.next_at - timezone.now()).total_seconds() / 60)
    if minutes < 1:
        return "In a moment"
    return f"In {counted(minutes, 'minute') if minutes < 120 else counted(minutes // 60, 'hour')}"


def _status(source: TraceSource | None) -> dict[str, Any]:
    if source is None:
        return {}
    is_pulling, source = pull_standing(source)
    return {"source": source, "is_pulling": is_pulling, "result": _result(source), "next": _next_pull(source)}


def pull(request: Request) -> HttpResponse:
    source = source_of(request.project)
    service = _service(request.GET.get("service"), source)
    context = {
        "services": SERVICE_NAMES,
        "service": service,
        "service_name": SERVICE_NAMES[service],
        "form": PullForm.showing(service, source) if request.member.is_admin else None,
    }
    return render(request, "pulls/settings.html", context | _status(source))


def pull_status(request: Request) -> HttpResponse:
    """The panel, which asks again while a pull is under way."""
    return render(request, "pulls/_status.html", _status(source_of(request.project)))


def _stored(request: Request) -> PullForm:
    return PullForm.showing(_service(request.POST.get("service"), None), source_of(request.project))


@edits(_stored)
def pull_save(request: Request) -> HttpResponse:
    form = PullForm(_service(request.POST.get("service"), None), request.POST)
    save_source(by=request.member, **form.arguments())
    return done(request, request.project.url("pull"), "Saved.")


def pull_start(request: Request) -> HttpResponse:
    pull_now(by=request.member, from_start="from_start" in request.POST)
    return done(request, request.project.url("pull"))


def pull_remove(request: Request) -> HttpResponse:
    remove_source(by=request.member)
    return done(request, request.project.url("pull"), "Disconnected. The sessions that were pulled stay.")


urlpatterns = [
    route("settings/pull/", pull),
    route("settings/pull/status/", pull_status),
    route("settings/pull/save/", pull_save, Role.ADMIN, POST),
    route("settings/pull/start/", pull_start, Role.ADMIN, POST),
    route("settings/pull/remove/", pull_remove, Role.ADMIN, POST),
]
