"""Sentences on the panel of gaps."""

from django import template

from triage.core.cases.sentences import describe_call
from triage.core.drafting.gaps import Gap
from triage.core.text import counted
from triage.queries.gaps import Offer

register = template.Library()

_BUTTONS = {"session": "Use this session's answer", "backend": "Keep the backend's answer", "success": "Let it succeed"}


@register.filter
def gap_call(gap: Gap) -> str:
    return describe_call(gap.call)


@register.filter
def gap_history(gap: Gap) -> str:
    sentence = f"Came up {counted(gap.times, 'time')}"
    if gap.after:
        sentence += ", after " + " and ".join(pattern.tool for pattern in gap.after)
    return f"{sentence}. {gap.call.gap_cause}".strip()


@register.filter
def offer_button(offer: Offer) -> str:
    return _BUTTONS[offer.source]


@register.filter
def offer_heading(offer: Offer) -> str:
    if offer.source == "backend":
        return "What the tools backend answered, redacted"
    return f"What it answered in {offer.fixture.origin}"
