"""The sentences and links on the pages that compare two runs."""

from django import template
from django.template import RequestContext

from triage.core.results.comparison import ResultChange
from triage.models.runs import Run
from triage.templatetags.common import to

register = template.Library()


@register.filter
def run_choice(run: Run) -> str:
    return f"#{run.pk} {run.title}, on {run.agent_label}"


@register.filter
def compared_with(before: Run, after: Run) -> str:
    return f"#{before.pk} and #{after.pk} compared"


@register.filter
def cases_passed(run: Run) -> str:
    sentence = f"{run.counts.get('pass', 0):,} of {run.case_count:,} passed"
    if run.trials_cached:
        sentence += f", with {run.trials_cached:,} cached trials"
    return sentence


@register.simple_tag(takes_context=True)
def change_url(context: RequestContext, change: ResultChange, before: Run, after: Run) -> str:
    """The case in the two runs side by side, or its result in the only one that has it."""
    if not change.after:
        return to(context, "result", before.pk, change.id)
    if not change.before:
        return to(context, "result", after.pk, change.id)
    return to(context, "case_compared", after.pk, before.pk, change.id)
