from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from triage.views.errors import refusal_page

Handler = Callable[[HttpRequest], HttpResponse]


def refuse_nul(get_response: Handler) -> Handler:
    """PostgreSQL raises on NUL even in a filter, so an address that holds one goes no further."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if "\x00" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return refusal_page(request, 422, "The address holds a NUL character. Remove it and try again.")
        return get_response(request)

    return middleware
