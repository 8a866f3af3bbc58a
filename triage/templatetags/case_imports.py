"""Sentences about importing cases."""

from collections import Counter

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

register = template.Library()


@register.simple_tag
def example_card() -> str:
    lines = [
        "Case ID: EVAL-001",
        "Task: I was charged twice for order 8821",
        "Must call: lookup_order",
        "Severity: high",
    ]
    return "\n".join(lines)


@register.simple_tag
def cases_to_import(counts: Counter[str], refused: int) -> SafeString:
    """What an import would do."""
    changes = f"{counts['created']} new, {counts['updated']} changed"
    rest = f"{counts['unchanged']} already here"
    if refused:
        rest += f", {refused} to put right"
    return format_html("<strong>{}</strong>, {}.", changes, rest)


@register.simple_tag
def cases_imported(counts: Counter[str], refused: int) -> SafeString:
    """What an import did."""
    changes = f"{counts['created']} added, {counts['updated']} updated"
    rest = f"{counts['unchanged']} already here"
    if refused:
        rest += f", {refused} not imported"
    return format_html("<strong>{}</strong>, {}.", changes, rest)
