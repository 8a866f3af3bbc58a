from django import template
from django.template import RequestContext

from triage.models.pulls import TraceSource
from triage.queries.pulls import source_of

register = template.Library()


@register.simple_tag(takes_context=True)
def stopped_pull(context: RequestContext) -> TraceSource | None:
    """The project's source, if its last pull failed. Otherwise a key that has expired would look like a quiet week."""
    source = source_of(context["project"])
    return source if source and source.problem and not source.settings.paused else None
