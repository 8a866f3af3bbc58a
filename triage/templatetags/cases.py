"""Sentences on the list of cases and on a case's card."""

from django import template

from triage.core.cases.fixtures import Fixture
from triage.core.cases.sentences import describe_fixture_limits
from triage.core.cases.stand_in_words import brief_fixture_limits, describe_arguments, describe_replying
from triage.core.text import counted

register = template.Library()


@register.filter
def case_count(count: int) -> str:
    return counted(count, "case")


@register.filter
def calls_answered(fixture: Fixture) -> str:
    """Which calls a fixture answers, to follow its tool's name."""
    return describe_arguments(fixture) or "any call"


@register.filter
def limits_in_brief(fixture: Fixture) -> str:
    """When it answers and where it came from: "Answers 2 times. From session 7."."""
    sentences = []
    if limits := brief_fixture_limits(fixture):
        sentences.append(f"Answers {', '.join(limits)}.")
    if fixture.origin:
        sentences.append(f"From {fixture.origin}.")
    return " ".join(sentences)


@register.filter
def limits_in_full(fixture: Fixture) -> str:
    """Blank where the brief form says it all."""
    limits = describe_fixture_limits(fixture)
    return "" if limits == brief_fixture_limits(fixture) else f"In full, it answers {', '.join(limits)}."


register.filter("how_they_reply", describe_replying)
