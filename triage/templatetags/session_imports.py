"""What the preview of a file of sessions says and asks."""

from dataclasses import dataclass

from django import template
from django.forms import BoundField
from django.template.defaultfilters import pluralize

from triage.core.text import counted
from triage.core.transcript import Transcript
from triage.forms.session_imports import MappingForm
from triage.queries.session_imports import ImportPreview

register = template.Library()


@dataclass(frozen=True)
class MappingFields:
    before: list[BoundField]
    folded: list[BoundField]
    after: list[BoundField]


@register.simple_tag
def mapping_fields(form: MappingForm) -> MappingFields:
    """Splits the form around the fields that are folded away, which run from `messages` to `result`."""
    fields = list(form)
    names = list(form.fields)
    start = names.index("messages")
    end = names.index("result") + 1
    return MappingFields(before=fields[:start], folded=fields[start:end], after=fields[end:])


@register.filter
def sessions_found(preview: ImportPreview) -> str:
    sessions = counted(preview.session_count, "session")
    if preview.is_whole_file:
        return sessions
    return f"{sessions} in the first part of the file"


@register.filter
def messages_and_calls(transcript: Transcript) -> str:
    messages = len(transcript.messages)
    calls = len(transcript.calls)
    return f"{messages} message{pluralize(messages)}, {calls} call{pluralize(calls)}"
