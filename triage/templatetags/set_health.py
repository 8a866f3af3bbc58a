"""The sentences on the pages of set health, and the figures of its chart."""

from collections.abc import Iterable, Sequence, Sized

from django import template
from django.template.defaultfilters import pluralize

from triage.core.set_health.figures import Score
from triage.templatetags.common import percent

register = template.Library()


@register.filter
def scores_in_words(points: Sequence[tuple[int, int, Score]]) -> str:
    """The chart, for someone who cannot see it."""
    scores = "; ".join(percent(one.score) for _, _, one in points)
    return f"The score in the last {len(points)} runs, oldest first: {scores}."


@register.filter
def score_on_cases(one: Score) -> str:
    return f"{percent(one.score)} on {one.cases} case{pluralize(one.cases)}"


@register.filter
def polyline(points: Sequence[tuple[int, int, Score]]) -> str:
    return " ".join(f"{x},{y}" for x, y, _ in points)


@register.simple_tag
def other_findings(healthy: Sized, unmeasured: Sized) -> str:
    """How many findings need no action."""
    sentence = f"{len(healthy)} healthy"
    if unmeasured:
        sentence += f", {len(unmeasured)} not measured"
    return sentence


@register.filter
def other_than(choices: Iterable[tuple[str, str]], current: str) -> str:
    """Every value but the current one, as `data-when` lists them."""
    return "".join(f"{value}|" for value, _ in choices if value != current)
