"""What every project screen uses: access, refusals, redirects and paging."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Generic, TypeAlias, TypeVar

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, HttpResponseRedirect
from django.urls import URLPattern, path
from django.utils.http import content_disposition_header
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from triage.core.errors import Refusal
from triage.models.people import Member, Role, User
from triage.models.projects import Project
from triage.queries.people import membership
from triage.views.errors import is_htmx, refusal_page

M = TypeVar("M", bound=Model)
View: TypeAlias = Callable[..., HttpResponse]

GET, POST, BOTH = ("GET", "HEAD"), ("POST",), ("GET", "HEAD", "POST")
PAGE_SIZE = 50


class Request(HttpRequest):
    user: User
    member: Member
    project: Project
    htmx: HtmxDetails


def refusing(view: View) -> View:
    """Turns a refusal into its message."""

    @wraps(view)
    def answering(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        try:
            return view(request, **kwargs)
        except Refusal as refusal:
            return refusal_page(request, refusal.status, str(refusal))

    return answering


def signed_in(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if request.user.is_authenticated:
            return view(request, **kwargs)
        if is_htmx(request):
            return refusal_page(request, 401, "You are signed out. Sign in again in a new tab, then retry here.")
        return redirect_to_login(request.get_full_path())

    return refusing(guarded)


def route(pattern: str, view: View, role: Role = Role.VIEWER, methods: tuple[str, ...] = GET) -> URLPattern:
    """A route under /p/SLUG/, named after its view, for members with at least `role`."""

    @wraps(view)
    def in_project(request: Request, slug: str, **kwargs: Any) -> HttpResponse:
        request.member = membership(request.user, slug)
        request.project = request.member.project
        request.member.require(role)
        return view(request, **kwargs) if request.method in methods else HttpResponseNotAllowed(methods)

    return path(f"p/<slug:slug>/{pattern}", signed_in(in_project), name=view.__name__)


def done(request: HttpRequest, url: str, message: str = "") -> HttpResponse:
    """After a change: go to `url`, and say there what happened."""
    if message:
        messages.success(request, message)
    return HttpResponseClientRedirect(url) if is_htmx(request) else HttpResponseRedirect(url)


def download(name: str, content: str | bytes, content_type: str = "application/octet-stream") -> HttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=name) or ""
    return HttpResponse(content, content_type=content_type, headers={"Content-Disposition": disposition})


@dataclass(frozen=True)
class Page(Generic[M]):
    rows: list[M]
    number: int
    has_next: bool


def page_of(request: HttpRequest, rows: QuerySet[M]) -> Page[M]:
    """One page, found without counting every row."""
    asked = request.GET.get("page", "")
    number = max(int(asked), 1) if asked.isdecimal() and len(asked) < 8 else 1
    found = list(rows[(number - 1) * PAGE_SIZE : number * PAGE_SIZE + 1])
    return Page(found[:PAGE_SIZE], number, len(found) > PAGE_SIZE)
