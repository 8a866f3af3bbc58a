"""Sentences about reminders and their delivery."""

from collections.abc import Iterable

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from triage.models.people import Member
from triage.models.reminders import Notice
from triage.templatetags.common import ago, words

register = template.Library()


@register.filter
def without_email(members: Iterable[Member]) -> str:
    names = "; ".join(str(member.user) for member in members)
    return f"No e-mail address yet: {names}. Each can add one on their account page."


@register.filter
def delivery(notice: Notice) -> SafeString:
    """How far a message has got, to whom, when, and what went wrong."""
    receiver = notice.to or "the webhook"
    line = format_html("{} · to {} · {}", words(notice.status), receiver, ago(notice.created_at))
    if not notice.trouble:
        return line
    if notice.status == Notice.WAITING:
        return format_html("{} · {} It will be tried again.", line, notice.trouble)
    return format_html("{} · {}", line, notice.trouble)
