"""Sentences on the list of cases and on a case's card."""

from collections.abc import Sequence

from django import template

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.fixtures import Fixture
from triage.core.cases.key_facts import KeyFact, key_facts
from triage.core.cases.sentences import describe_fixture_limits
from triage.core.cases.stand_in_words import brief_fixture_limits, describe_arguments, describe_replying
from triage.core.results.house_rules import rules_for
from triage.core.text import counted, shorten
from triage.core.transcript import Call
from triage.core.values import as_text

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


@register.filter
def answer_in_brief(fixture: Fixture) -> str:
    """A plain answer itself, or the size of one that has parts."""
    answer = fixture.answering(Call(fixture.tool)).result
    if isinstance(answer, dict | list):
        return counted(len(answer), "field" if isinstance(answer, dict) else "item")
    return shorten(as_text(answer), 30) or "nothing"


@register.simple_tag(name="key_facts")
def facts_of(case: CaseSpec, rules: Sequence[CaseSpec], catalogue: Catalogue) -> list[KeyFact]:
    return key_facts(case, rules_for(case, rules), catalogue or {})


@register.filter
def why_it_matters(fact: KeyFact) -> str:
    """With when the agent gets this answer, unless that is whenever it asks."""
    when = ""
    if fact.fixture is None:
        when = "The agent was told this earlier in the conversation."
    elif fact.fixture.times or fact.fixture.after:
        when = f"Answers {', '.join(brief_fixture_limits(fact.fixture))}."
    return f"{fact.why} {when}".strip()


register.filter("how_they_reply", describe_replying)
