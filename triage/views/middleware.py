"""What is settled about a request before any view sees it."""

from collections.abc import Callable
from urllib.parse import urlsplit

from django.conf import settings
from django.core.handlers.wsgi import WSGIRequest
from django.db import Error
from django.http import HttpRequest, HttpResponse

from triage.forms.bearer import token_of
from triage.views.errors import refusal_page
from triage.views.limits import within

Handler = Callable[[HttpRequest], HttpResponse]

MAX_ANONYMOUS_BYTES = 64 * 1024


def behind_proxy(get_response: Handler) -> Callable[[WSGIRequest], HttpResponse]:
    """With an https GOLDEN_URL, every request is taken to have come through it. No forwarded header is trusted."""

    def middleware(request: WSGIRequest) -> HttpResponse:
        if settings.PUBLIC_URL.startswith("https://"):
            request.environ.update({"wsgi.url_scheme": "https", "HTTP_HOST": urlsplit(settings.PUBLIC_URL).netloc})
        return get_response(request)

    return middleware


def _caller(request: HttpRequest, *, is_form: bool) -> str:
    """The person or the token that is asking, or "" for a stranger. What is only claimed counts for nothing."""
    try:
        if is_form:
            return f"user {request.user.pk}" if request.user.is_authenticated else ""
        token = token_of(request)
    except Error:  # the view will say so, in the form that its client reads
        return ""
    return f"token {token.hashed}" if token else ""


def guard(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or ""
        # PostgreSQL raises on NUL even in a filter.
        if "\x00" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return refusal_page(request, 422, "The address holds a NUL character. Remove it and try again.")
        is_form = not request.path.startswith(("/api/", "/v1/"))
        caller = _caller(request, is_form=is_form)
        if is_form and not caller and length.isdecimal() and int(length) > MAX_ANONYMOUS_BYTES:
            return refusal_page(request, 413, "Sign in before sending anything this large.")
        if not within(settings.RATE_LIMIT, "requests", caller or request.META.get("REMOTE_ADDR", "")):
            response = refusal_page(request, 429, f"Too many requests: the limit is {settings.RATE_LIMIT}.")
            response["Retry-After"] = "5"
            return response
        return get_response(request)

    return middleware
