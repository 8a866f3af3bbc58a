"""Telling editor-rows.js which fields were refused, so that it can say why beside each."""

from itertools import islice

from django.http import HttpResponse
from django_htmx.http import trigger_client_event

from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.forms.editor.controls import FieldsRefused

#: They travel in a header, which proxies keep short. The body names every one.
_MOST_FAULTS, _LONGEST_HEADER = 8, 3000


def with_faults(response: HttpResponse, error: InvalidInput | None) -> HttpResponse:
    """With no error, those that were shown are cleared."""
    faults = error.faults if isinstance(error, FieldsRefused) else {}
    said = [[name, shorten(cause, 160)] for name, cause in islice(faults.items(), _MOST_FAULTS)]
    while len(ascii(said)) > _LONGEST_HEADER:
        said.pop()
    return trigger_client_event(response, "fields-checked", {"faults": said})
