from typing import Any

from django import template

from triage.models.people import Member
from triage.queries.operations import operations_to_mention

register = template.Library()


@register.inclusion_tag("operations/_own.html")
def own_operations(member: Member, *kinds: str) -> dict[str, Any]:
    """The way back to an operation's page, for someone who left it."""
    return {"operations": operations_to_mention(member, list(kinds)) if member.can_write else []}
