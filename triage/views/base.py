"""What every project screen uses: access, refusals, redirects and paging."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, Generic, TypeAlias, TypeVar

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.db.models import QuerySet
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

T = TypeVar("T")
View: TypeAlias = Callable[..., HttpResponse]

GET, POST, BOTH = ("GET", "HEAD"), ("POST",), ("GET", "HEAD", "POST")
#: Rows of a table, and whole cards.
PAGE_SIZE, CARDS_A_PAGE = 25, 10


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
            response = view(request, **kwargs)
            # Going back must show what is stored now, and a form must be opened on that.
            response.headers.setdefault("Cache-Control", "no-store")
            return response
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


def server_url(request: HttpRequest) -> str:
    """For commands that a page offers to copy."""
    return settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")


def number_in(request: HttpRequest, name: str) -> int | None:
    """From the query string, if it is a number that a database can compare."""
    asked = request.GET.get(name, "")
    return int(asked) if asked.isdecimal() and len(asked) < 16 else None


@dataclass(frozen=True)
class Page(Generic[T]):
    rows: list[T]
    number: int
    has_next: bool


def page_of(request: HttpRequest, rows: "QuerySet[Any, T] | Sequence[T]", size: int = PAGE_SIZE) -> Page[T]:
    """One page, found without counting every row. For a page past the end it gives the last, and says so."""
    number = number_in(request, "page") or 1
    found = list(rows[(number - 1) * size : rows_needed(request, size)])
    if number > 1 and not found:
        count = len(rows) if isinstance(rows, Sequence) else rows.count()
        asked, number = number, max(math.ceil(count / size), 1)
        found = list(rows[(number - 1) * size : number * size])
        if not is_htmx(request):  # a fragment would leave the message for the next page
            messages.info(request, f"There is no page {asked:,}. This is page {number:,}, the last.")
    return Page(found[:size], number, len(found) > size)


def rows_needed(request: HttpRequest, size: int = PAGE_SIZE) -> int:
    """Up to the end of the page, and one more to tell if another follows."""
    return (number_in(request, "page") or 1) * size + 1
