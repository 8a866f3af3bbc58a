from collections.abc import Iterable

from django import forms
from django.http import QueryDict

from triage.core.cases.tool_kinds import ToolKind
from triage.core.errors import InvalidInput
from triage.forms.connections import optional, secret_area
from triage.queries.tool_kinds import KnownTool

KINDS: dict[ToolKind, str] = {"writes": "Writes", "looks_up": "Looks up", "free_text": "Takes free text"}


class ToolsFileForm(forms.Form):
    file = forms.FileField(
        label="A file of tools", help_text="An MCP tools/list result, or OpenAI's or Anthropic's tool definitions."
    )


class McpServerForm(forms.Form):
    url = forms.CharField(label="An MCP server's address", help_text="Golden reads its list, and calls no tool.")
    secret_headers = optional(
        "Secret headers", "One a line. Used once, and not stored.", widget=secret_area(1, "Authorization: …")
    )


class KindsForm(forms.Form):
    """What each tool does, as the catalogue's page shows it."""

    def __init__(self, known: Iterable[KnownTool]) -> None:
        super().__init__()
        for tool in known:
            field = forms.ChoiceField(label=tool.spec.name, choices=list(KINDS.items()), initial=tool.proposal.kind)
            self.fields[f"kind:{tool.spec.name}"] = field


class ToolForm(forms.Form):
    name = forms.CharField(strip=False)


class MarkForm(ToolForm):
    does = forms.ChoiceField(choices=[("reads", "Reads"), ("writes", "Writes")])


def posted_kinds(data: QueryDict) -> dict[str, ToolKind]:
    """Each tool's kind, from the fields named `kind:TOOL`."""
    kinds = {}
    for field, posted in data.items():
        if not field.startswith("kind:"):
            continue
        kind = next((kind for kind in KINDS if kind == posted), None)
        if kind is None:
            raise InvalidInput("Say of each tool whether it writes, looks up or takes free text.")
        kinds[field.removeprefix("kind:")] = kind
    return kinds
