"""Sentences on the page that clusters sessions by intent."""

from django import template
from django.template.defaultfilters import pluralize

from triage.core.text import counted

register = template.Library()


@register.simple_tag
def intents_in_sessions(intents: int, sessions: int) -> str:
    return f"{counted(intents, 'intent')} in {counted(sessions, 'session')}"


@register.filter
def cases_from_intent(count: int) -> str:
    if not count:
        return "No cases from it"
    return f"{count} case{pluralize(count)} from it"
