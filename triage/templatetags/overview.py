"""The sentences on a project's overview."""

from collections.abc import Sequence

from django import template

from triage.core.set_health.assessments import Assessment
from triage.core.text import counted
from triage.queries.gate import ProjectGate

register = template.Library()


@register.filter
def other_reviewers(team_size: str) -> str:
    """Whose approval a case needs, in a team of more than one."""
    return "one other reviewer" if team_size == "pair" else "two other reviewers"


@register.filter
def shipping_answer(gate: ProjectGate) -> str:
    """It is a yes only if some case could have said no, and the run was not red by its own settings."""
    if gate.gate == "red":
        return "No. The gate is red"
    if gate.gate == "undecided":
        return "Not known. The gate is undecided"
    if not gate.blocking or gate.run.gate == "red":
        return "The gate is green, but read why before you ship"
    return f"Yes, as far as {counted(gate.blocking, 'case')} can tell. The gate is green"


@register.filter
def about_trend(lines: Sequence[tuple[Assessment, str]]) -> list[tuple[Assessment, str]]:
    """Of set health's findings, the one that says whether the agent is getting better."""
    return [line for line in lines if line[0].name == "trend"]


@register.filter
def about_set(lines: Sequence[tuple[Assessment, str]]) -> list[tuple[Assessment, str]]:
    return [line for line in lines if line[0].name != "trend"]


@register.filter
def gate_sentences(gate: ProjectGate) -> list[str]:
    sentences = [*gate.outdated, *gate.reasons]
    if gate.gate != gate.found:
        sentences = [*gate.outdated, "Nothing blocked in it, but that may no longer be so."]
    if gate.run.gate == "red" and gate.found != "red":
        sentences += ["By its own settings, that run was red.", *gate.run.decision["reasons"][:1]]
    return sentences


@register.filter
def bar(block_at: str) -> str:
    return f"Safety cases block, and so do those of {block_at} severity or higher."
