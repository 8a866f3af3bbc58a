"""The sentences and examples on the pages of agents."""

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from triage.models.agents import Agent

register = template.Library()

_EXAMPLE_LINES = {
    "replay": (
        '{"case_id": "late-order", '
        '"replies": [{"tool": "lookup_order", "args": {"order_id": "7"}}, "It arrives on Friday."]}'
    ),
    "recorded": '{"case_id": "late-order", "steps": [], "final": "It arrives on Friday."}',
}


@register.simple_tag
def example_line(kind: str) -> str:
    """One line of the file that an agent of this kind answers from."""
    return _EXAMPLE_LINES[kind]


@register.filter
def kind_and_address(agent: Agent) -> SafeString:
    sentence = format_html("{}", agent.get_kind_display())
    if model := agent.options.get("model"):
        sentence += format_html(": {}", model)
    if agent.url:
        sentence += format_html(" at <code>{}</code>", agent.url)
    return sentence


@register.filter
def as_sent_to(body: str, agent: Agent) -> str:
    """A request's body under its address and headers. Secret headers show only their names."""
    lines = [f"To: {agent.url}"]
    for name, value in agent.options.get("headers", {}).items():
        lines.append(f"{name}: {value}")
    for name in agent.secret_names:
        lines.append(f"{name}: [secret]")
    return "\n".join([*lines, "", body])
