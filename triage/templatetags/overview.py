"""The sentences on a project's overview."""

from django import template

register = template.Library()


@register.filter
def other_reviewers(team_size: str) -> str:
    """Whose approval a case needs, in a team of more than one."""
    return "one other reviewer" if team_size == "pair" else "two other reviewers"


@register.filter
def numbered(subject: str) -> str:
    """An audit entry's subject, with "#" before it if it is a number."""
    return f"#{subject}" if subject.isdecimal() else subject
