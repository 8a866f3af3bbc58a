"""Which of the case editor's folds start open, and the sentences of its evidence."""

from django import template
from django.template.defaultfilters import pluralize
from django.utils.html import format_html
from django.utils.safestring import SafeString

from triage.core.quality.live_check import LiveResult
from triage.core.quality.strength import Strength
from triage.forms.editor.card import in_form_words, refusal_in_form_words
from triage.forms.editor.controls import Shown
from triage.queries.evidence import Example

register = template.Library()


@register.filter
def form_words(message: str) -> str:
    """A warning, a hole or a refusal, by the labels of the editor's form."""
    return in_form_words(refusal_in_form_words(message))


@register.filter
def has_more_about_calls(expect: Shown) -> bool:
    return _uses_any(expect, "before", "confirmed", "no_other_calls", "args_from", "valid_tool_args", "state_match")


@register.filter
def has_more_about_replies(expect: Shown) -> bool:
    return _uses_any(expect, "forbidden", "any_reply_contains", "final_cites", "final_schema", "stop_reason_contains")


@register.filter
def has_budget(expect: Shown) -> bool:
    return _uses_any(expect, "max_turns", "max_tool_calls", "max_tokens", "max_cost_usd", "max_seconds")


def _uses_any(group: Shown, *names: str) -> bool:
    return any(group[name].used for name in names)


@register.simple_tag
def example_summary(example: Example, *, new_tab: bool) -> SafeString:
    """A link to a session or trial, what it should do if that is still open, and how it was graded."""
    finding = example.finding
    summary = ""
    if finding.grade.checks or not finding.provisional:
        summary = finding.grade.summary
    return format_html("{}{}. {}", _link(example, new_tab), _expectation(finding), summary)


@register.simple_tag
def strength_summary(strength: Strength, passing: Example, *, new_tab: bool) -> SafeString:
    """Which passing conversation the strength check broke, and in how many ways."""
    ways = f"{strength.tried} way{pluralize(strength.tried)}"
    method = f"Golden broke a copy of it in {ways}, to see which this case would notice."
    if passing.finding.provisional:
        method += " A judge might catch more."
    return format_html("{} passes. {}", _link(passing, new_tab), method)


def _expectation(finding: LiveResult) -> str:
    if finding.standing != "open" or finding.should_pass is None:
        return ""
    if finding.should_pass:
        return ", which should pass"
    return ", which should fail"


def _link(example: Example, new_tab: bool) -> SafeString:
    if new_tab:
        return format_html('<a href="{}" target="_blank">{}</a>', example.url, example.label)
    return format_html('<a href="{}">{}</a>', example.url, example.label)
