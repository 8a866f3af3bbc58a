"""What leads a new project to its first green run."""

from django import template
from django.template import RequestContext

from triage.queries.dead_ends import reviewers_lacking
from triage.queries.overview import first_steps

register = template.Library()


@register.filter
def next_step(steps: dict[str, bool]) -> str:
    """The first step that is not done. Sessions are optional, so a project that has a case is past them."""
    return next((name for name, done in steps.items() if not (done or (name == "sessions" and steps["case"]))), "")


@register.simple_tag(takes_context=True)
def steps_done(context: RequestContext) -> dict[str, bool]:
    return first_steps(context["project"])


register.filter(reviewers_lacking)
