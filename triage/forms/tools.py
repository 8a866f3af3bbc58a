from django import forms


class ToolsFileForm(forms.Form):
    file = forms.FileField(
        label="A file of tools", help_text="An MCP tools/list result, or OpenAI's or Anthropic's tool definitions."
    )


class ToolForm(forms.Form):
    name = forms.CharField(strip=False)


class MarkForm(ToolForm):
    does = forms.ChoiceField(choices=[("reads", "Reads"), ("writes", "Writes")])
