"""What leads a new project to its first green run."""

from collections.abc import Iterable

from django import template
from django.template import RequestContext

from triage.models.people import Member
from triage.queries.overview import first_steps
from triage.queries.reviews import ReviewTally

register = template.Library()


@register.filter
def next_step(steps: dict[str, bool]) -> str:
    """The first step that is not done. Sessions are optional, so a project that has a case is past them."""
    return next((name for name, done in steps.items() if not (done or (name == "sessions" and steps["case"]))), "")


@register.simple_tag(takes_context=True)
def steps_done(context: RequestContext) -> dict[str, bool]:
    return first_steps(context["project"])


@register.filter
def reviewers_lacking(tally: ReviewTally, people: Iterable[Member]) -> int:
    """How many more reviewers the project needs before this change can be approved at all."""
    able = {person.user_id for person in people if person.can_review} - tally.barred
    return max(0, tally.needed - len(able | {signer.pk for signer in tally.signers}))
