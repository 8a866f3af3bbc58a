"""The sentences on a suite's page."""

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from triage.core.text import counted
from triage.models.agents import Agent
from triage.models.runs import Run
from triage.models.suites import Suite
from triage.queries.runs import agent_version
from triage.templatetags.common import ago
from triage.templatetags.figures import dollars, duration

register = template.Library()
register.filter(agent_version)


@register.filter
def trials_each(suite: Suite) -> str:
    sentence = f"{counted(suite.trials, 'trial')} each"
    if suite.cache:
        sentence += ", cached where possible"
    return sentence


@register.filter
def circumstances(run: Run, agent: Agent) -> SafeString:
    """When a run finished and on what. Its agent is named only if that has since had a new name or version."""
    sentence = format_html("{}", ago(run.finished_at))
    if run.agent_label != agent.label:
        sentence += format_html(", <strong>on {}</strong>", run.agent_label)
    if run.release:
        sentence += format_html(", release {}", run.release.name)
    if run.trials_cached:
        sentence += format_html(", {} trials cached", f"{run.trials_cached:,}")
    return sentence


@register.filter
def time_and_cost(run: Run) -> str:
    sentence = duration(run.seconds)
    if cost := run.totals.get("usage", {}).get("cost_usd"):
        sentence += f", costing {dollars(cost['total'])}"
    return sentence
