"""Template tags, available in every template."""

import html
import json
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from django import template
from django.template import RequestContext
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from triage.core.cases import sentences
from triage.core.cases.case import CaseSpec
from triage.core.drafting.mistakes import Mistake
from triage.core.likely_steps.ranking import LikelyStep
from triage.core.results.grading import Grade
from triage.core.results.verdict_rows import faulty_messages, verdict_rows
from triage.core.text import as_label, counted, shorten
from triage.core.transcript import Message, Transcript
from triage.core.values import Json
from triage.templatetags.fields import tree
from triage.templatetags.markdown import as_html, without_marks
from triage.templatetags.transcripts import Stretch, folded, in_brief, lines_of

register = template.Library()

register.filter("call_args", sentences.describe_args)
register.filter("counted", counted)
register.filter("markdown", as_html)
register.filter("pattern", sentences.describe_pattern)
register.filter("sentences", sentences.describe_expect)
register.filter("in_rows", sentences.in_rows)
register.filter("shorten", shorten)
register.filter("tree", tree)
register.simple_tag(faulty_messages)

#: A word's label and sign. Colour is never the only cue.
_BADGES = {
    "pass": ("Passed", "✓"),
    "fail": ("Failed", "✕"),
    "indeterminate": ("Could not tell", "?"),
    "error": ("Could not run", "!"),
    "green": ("Green", "✓"),
    "red": ("Red", "✕"),
    "undecided": ("Undecided", "?"),
    "approved": ("Approved", "✓"),
    "disputed": ("Disputed", "!"),
    "critical": ("Critical", "▲"),
    "high": ("High", "▲"),
    "met": ("Met", "✓"),
    "missing": ("Missing", "✕"),
    "wrong": ("Wrong", "✕"),
    "forbidden": ("Forbidden", "✕"),
    "unknown": ("Unknown", "?"),
    "done": ("Done", "✓"),
}
_SPANS = {"year": 365 * 86400, "month": 30 * 86400, "week": 7 * 86400, "day": 86400, "hour": 3600, "minute": 60}
_HTMX_CONFIG = {
    "includeIndicatorStyles": False,
    "allowEval": False,
    "allowScriptTags": False,
    "historyCacheSize": 0,
    "attributesToSettle": [],
}
_BLANK_ELEMENT = re.compile(r"\s*(<[^<>]+>)\s+(</\w+>)\s*")


@register.filter
def words(name: str) -> str:
    return as_label(str(name))


@register.filter
@lru_cache
def badge(word: str) -> str:
    label, sign = _BADGES.get(word, (words(word), ""))
    mark = format_html('<span aria-hidden="true">{}</span>', sign) if sign else ""
    return format_html('<span class="badge is-{}">{}{}</span>', word, mark, label) if word else ""


@register.filter
@lru_cache
def sign(word: str) -> str:
    dot = '<span class="dot is-{0}" role="img" aria-label="{1}" title="{1}">{2}</span>'
    return format_html(dot, word, *_BADGES[word]) if word in _BADGES else ""


@register.filter
def dots(verdicts: Sequence[str]) -> SafeString:
    """A row of results, each a small sign."""
    return SafeString(f'<span class="dots">{"".join(map(sign, verdicts))}</span>')


@register.filter
def ago(time: datetime | None) -> str:
    if not time:
        return ""
    seconds = int((timezone.now() - time).total_seconds())
    text = next(
        (f"{counted(seconds // span, name)} ago" for name, span in _SPANS.items() if seconds >= span), "just now"
    )
    return SafeString(f'<time datetime="{time.isoformat()}" title="{time:%d %b %Y, %H:%M %Z}">{text}</time>')


@register.filter
def moment(iso: str) -> str:
    """An ISO time in words, in its own zone."""
    time = datetime.fromisoformat(iso)
    return f"{time:%A} {time.day} {time:%B %Y}, {time:%H:%M}{f':{time:%S}' if time.second else ''} {time:%Z}".strip()


@register.filter
def in_line(value: Json) -> str:
    """Any JSON value on one line, without brackets or quotes."""
    if isinstance(value, dict):
        return "; ".join(f"{words(key).lower()} {in_line(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(in_line, value)) or "none"
    return "none" if value is None else ("no", "yes")[value] if isinstance(value, bool) else str(value)


@register.filter
def percent(share: float | None) -> str:
    """Never rounded up to 100%, nor down to 0%."""
    if not isinstance(share, int | float):
        return "–"
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.01), 0.99):.0%}"


@register.filter
def capped(count: int, most: int) -> str:
    """A count, or "999+" when it is above `most`."""
    if count and count > most:
        return f"{most}+"
    return str(count)


@register.filter
def speaker(role: str) -> str:
    return "Agent" if role == "assistant" else role.capitalize()


@register.filter(is_safe=True)
def empty_if_blank(element: str) -> str:
    """Takes the white space out of an element that holds nothing else, so that CSS's `:empty` matches it.

    Put `{% filter empty_if_blank %}` around the element.
    """
    if blank := _BLANK_ELEMENT.fullmatch(element):
        return blank[1] + blank[2]
    return element


@register.filter
def options(values: Iterable[str]) -> SafeString:
    """For a long `datalist`."""
    return SafeString("".join(f'<option value="{html.escape(value)}">' for value in values))


@register.simple_tag
def htmx_config() -> str:
    return json.dumps(_HTMX_CONFIG)


@register.simple_tag(takes_context=True)
def to(context: RequestContext, name: str, *args: str | int) -> str:
    """The URL of a route in the current project."""
    return str(context["project"].url(name, *args))


@register.simple_tag(takes_context=True)
def tab(context: RequestContext, label: str, name: str, *args: str | int, also: str = "") -> SafeString:
    """A link in a row of tabs, marked when this page is its route or one of those in `also`."""
    match = context.request.resolver_match
    current = "page" if match and match.url_name in (name, *also.split()) else "false"
    return format_html('<a href="{}" aria-current="{}">{}</a>', to(context, name, *args), current, label)


@register.inclusion_tag("shared/transcript.html")
def transcript(
    messages: Sequence[Message],
    pick: str = "",
    picked: str = "",
    marks: Sequence[LikelyStep] = (),
    focus: Sequence[int] = (),
    brief: bool = False,
) -> dict[str, Any]:
    """`pick` names a radio button to put beside each of the agent's steps, and `picked` is the one that is on.

    With `marks`, each step can be linked to, so a page can have only one such transcript.
    A long one folds around its marks and the messages in `focus`, unless a step is to be picked.
    `brief` folds more, for a page on which the conversation is not the main thing.
    """
    lines = lines_of(messages, marks)
    if pick:
        stretches = [Stretch(lines, is_folded=False)]
    elif brief:
        stretches = in_brief(lines)
    else:
        stretches = folded(lines, [*focus, *(mark.mistake.message for mark in marks)])
    return {"lines": lines, "stretches": stretches, "pick": pick, "picked": picked, "has_anchors": bool(marks)}


@register.filter
def step_label(mistake: Mistake, messages: Sequence[Message]) -> str:
    """What the agent did at a mistake's step, in a few words."""
    message = messages[mistake.message]
    if mistake.call is None:
        return f"Said “{shorten(without_marks(message.text), 60)}”"
    return f"Called {message.calls[mistake.call].tool}"


@register.inclusion_tag("shared/verdict.html")
def verdict(case: CaseSpec, added: Transcript, grade: Grade) -> dict[str, Any]:
    return {
        "grade": grade,
        "case": case,
        "rows": None if grade.verdict == "error" else verdict_rows(case, added, grade),
    }
