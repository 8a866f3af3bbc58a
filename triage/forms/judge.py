from collections.abc import Iterator

from django import forms

from triage.core.connections.settings import ModelSettings
from triage.forms.connections import ConnectionForm, optional, timeout_field


class JudgeForm(ConnectionForm):
    provider = forms.ChoiceField(
        choices=[
            ("openai", "OpenAI Chat Completions, or a compatible server"),
            ("openai-responses", "OpenAI Responses"),
            ("anthropic", "Anthropic"),
        ],
        help_text="OpenAI's current models take tools only through Responses.",
    )
    model = forms.CharField(
        max_length=200, help_text="As the provider names it. A dated version keeps runs comparable."
    )
    url = optional("Address", "Leave it empty for the provider's own.")
    api_key = optional(
        "API key",
        "Stored encrypted, and never shown again.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    pinned_version = optional("Pinned version", "Golden warns when another answers. By default, the model's name.")
    max_output_tokens = forms.IntegerField(label="Most tokens in a reply", min_value=1, initial=4096)
    token_limit_name = forms.ChoiceField(
        label="That limit's name",
        choices=[(name, name) for name in ("max_completion_tokens", "max_tokens")],
        help_text="For Chat Completions. Some compatible servers know only max_tokens.",
    )
    temperature = forms.FloatField(required=False, min_value=0, max_value=2, help_text="Reasoning models refuse one.")
    reasoning_effort = optional("Reasoning effort", "Such as none, low or high.", max_length=20)
    timeout = timeout_field()

    secret_field = "api_key"
    folded = {
        "More settings": (
            *("pinned_version", "max_turns", "max_output_tokens", "token_limit_name"),
            *("temperature", "reasoning_effort", "concurrency", "timeout"),
        )
    }

    def sections(self) -> Iterator[tuple[str, list[forms.BoundField], bool]]:
        return ((heading, fields, False) for heading, fields, _ in super().sections())

    def model_settings(self) -> ModelSettings:
        return ModelSettings.from_json(self._given(*ModelSettings.key_names()))
