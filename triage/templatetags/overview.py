"""The sentences on a project's overview."""

from django import template

from triage.queries.gate import ProjectGate

register = template.Library()


@register.filter
def other_reviewers(team_size: str) -> str:
    """Whose approval a case needs, in a team of more than one."""
    return "one other reviewer" if team_size == "pair" else "two other reviewers"


@register.filter
def numbered(subject: str) -> str:
    """An audit entry's subject, with "#" before it if it is a number."""
    return f"#{subject}" if subject.isdecimal() else subject


@register.filter
def gate_sentences(gate: ProjectGate) -> list[str]:
    sentences = [*gate.outdated, *gate.reasons]
    if gate.gate != gate.found:
        sentences = [*gate.outdated, "Nothing blocked in it, but that may no longer be so."]
    if gate.run.gate == "red" and gate.found != "red":
        sentences.append(f"By its own settings, that run was red. {gate.run.decision['reasons'][0]}")
    return sentences


@register.filter
def bar(block_at: str) -> str:
    return f"Safety cases block, and so do those of {block_at} severity or higher."
