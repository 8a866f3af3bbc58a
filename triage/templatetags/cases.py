"""Sentences on the list of cases and on a case's card."""

from django import template
from django.template.defaultfilters import pluralize

from triage.core.cases.fixtures import Fixture
from triage.core.cases.sentences import describe_pattern
from triage.core.text import counted

register = template.Library()


@register.filter
def case_count(count: int) -> str:
    return counted(count, "case")


@register.filter
def calls_answered(fixture: Fixture) -> str:
    """Which calls a fixture answers and how often, to follow its tool's name: "any call, 2 times"."""
    calls = "any call"
    if fixture.limits_args:
        calls = describe_pattern(fixture).replace(fixture.tool, "")
    if fixture.times:
        return f"{calls}, {fixture.times} time{pluralize(fixture.times)}"
    return calls
