"""Sentences about failure modes."""

from collections.abc import Iterable, Mapping
from typing import Any

from django import template
from django.template.defaultfilters import date

register = template.Library()


@register.filter
def weeks_in_words(bars: Iterable[Mapping[str, Any]]) -> str:
    """The chart of sessions by week, for a screen reader."""
    sentences = []
    for bar in bars:
        sentences.append(f"Week of {date(bar['monday'], 'j M')}: {bar['count']}.")
    return " ".join(sentences)
