"""Error pages. A form sent by htmx gets the bare message, which is shown beside what was typed."""

import sys

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from triage.forms.editor.card import refusal_in_form_words
from triage.queries.outages import outage_behind

_TITLES = {403: "Not allowed", 404: "Not found"}
_FAULT = "That is a fault in Golden, and the server's log has the details. Go back and try again."


def is_htmx(request: HttpRequest) -> bool:
    return request.headers.get("HX-Request") == "true"


def refusal_page(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message}, status=status)
    message = refusal_in_form_words(message)
    if is_htmx(request):
        return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
    context = {"title": _TITLES.get(status, "That did not work"), "message": message}
    return render(request, "error.html", context, status=status)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    said = exception.args[0] if exception.args else None
    return refusal_page(request, 404, said if isinstance(said, str) else "There is nothing at this address.")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig):
        return refusal_page(request, 413, "The request is larger than 32 MB.")
    hint = "Bad request. If Golden is at a new address, its operator must set GOLDEN_URL."
    return HttpResponse(hint, status=400, content_type="text/plain")


def server_error(request: HttpRequest) -> HttpResponse:
    """503 and the cause for an outage, else 500. It reads nothing from the database, which may be what is wrong."""
    outage = outage_behind(sys.exception())
    status, message = (503, outage.value) if outage else (500, _FAULT)
    if request.path.startswith("/api/") or is_htmx(request):
        response = refusal_page(request, status, message)
    else:
        response = HttpResponse(render_to_string("500.html", {"message": message}), status=status)
    if outage:
        response["Retry-After"] = "5"
    return response
