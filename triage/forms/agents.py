"""The forms of agents and of the judge. No secret is ever put back into one."""

from collections.abc import Iterator
from typing import Any

from django import forms

from triage.actions.agents import MAX_CONCURRENCY, AgentSettings
from triage.actions.connections import key_as_secrets
from triage.core.addresses import read_headers
from triage.core.connection import HttpShape, ModelSettings
from triage.core.errors import InvalidInput
from triage.core.values import JsonObject
from triage.formats.decoding import loads
from triage.forms.base import cleaned, text_area
from triage.models.agents import Kind
from triage.models.connections import Connection


def _optional(label: str, help_text: str = "", **more: Any) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False, **more)


def _code(rows: int, placeholder: str = "") -> forms.Textarea:
    return text_area(rows, placeholder=placeholder, spellcheck="false", autocomplete="off", **{"class": "code"})


def _timeout() -> forms.FloatField:
    return forms.FloatField(label="Seconds to wait for a reply", min_value=0.1, max_value=3600, initial=120)


def _price(label: str, help_text: str = "") -> forms.FloatField:
    return forms.FloatField(label=label, help_text=help_text, required=False, min_value=0)


class ConnectionForm(forms.Form):
    #: The fields that are folded away, under each heading.
    folded: dict[str, tuple[str, ...]] = {}
    secret_field = ""

    def __init__(self, stored: Connection | None, data: Any = None, files: Any = None) -> None:
        shown = {name: getattr(stored, name, None) for name in ("name", "url", "version", "concurrency", "timeout")}
        initial = shown | stored.options if stored else {}
        initial["headers"] = "\n".join(f"{name}: {value}" for name, value in initial.get("headers", {}).items())
        super().__init__(data, files, initial=initial)
        if stored and stored.secret_names:
            kept = f"Stored: {', '.join(stored.secret_names)}. Leave this empty to keep it."
            self.fields[self.secret_field].help_text = kept
            self.fields["forget"] = forms.BooleanField(label="Remove the stored secret", required=False)
            names = list(self.fields)
            self.order_fields([*names[: names.index(self.secret_field) + 1], "forget"])

    def plain_fields(self) -> list[forms.BoundField]:
        return [field for field in self if not any(field.name in names for names in self.folded.values())]

    def sections(self) -> Iterator[tuple[str, list[forms.BoundField], bool]]:
        """Each heading, its fields, and whether any has been set."""
        for heading, names in self.folded.items():
            shown = [name for name in names if name in self.fields]
            yield heading, [self[name] for name in shown], any(self.initial.get(name) for name in shown)

    def secret(self) -> str | None:
        """None keeps what is stored."""
        values = cleaned(self)
        return str(values[self.secret_field]) or ("" if values.get("forget") else None)

    def _given(self, *names: str) -> JsonObject:
        return {name: value for name, value in cleaned(self).items() if name in names and value not in (None, "")}


class AgentForm(ConnectionForm):
    name = forms.CharField(max_length=100)
    version = _optional("Version", "Change it when you deploy a new agent.", max_length=100)

    def settings(self, kind: str) -> AgentSettings:
        common = self._given("name", "url", "version", "concurrency", "timeout")
        return AgentSettings(kind=kind, **common, **self._own())

    def _own(self) -> JsonObject:
        raise NotImplementedError


class LimitsForm(forms.Form):
    concurrency = forms.IntegerField(label="Trials at once", min_value=1, max_value=MAX_CONCURRENCY, initial=4)
    timeout = _timeout()


class HttpForm(AgentForm, LimitsForm):
    url = forms.CharField(label="Address", help_text="Golden posts each user turn to this URL. Members can read it.")
    secret_headers = _optional(
        "Secret headers", "One a line. Stored encrypted, and never shown again.", widget=_code(2, "Authorization: …")
    )
    request_template = _optional(
        "Request template",
        "JSON. It can use {{input}}, {{messages}}, {{conversation_id}}, {{tools_url}}, {{entry_state}} and more.",
        widget=_code(4, '{"question": "{{input}}", "tools_url": "{{tools_url}}"}'),
    )
    headers = _optional("Other headers", "One a line, for what is no secret.", widget=_code(1))
    replay_turns = forms.BooleanField(
        label="It keeps the history itself",
        required=False,
        help_text="Golden then sends a case's user turns one by one, under one conversation_id.",
    )
    final_path = _optional("Path to the reply's text", "Such as data.answer or choices.0.message.content.")
    steps_path = _optional("Path to its list of tool calls")
    messages_path = _optional("Path to its list of messages")
    stop_reason_path = _optional("Path to its stop reason")
    usage_path = _optional("Path to its usage or token count")

    secret_field = "secret_headers"
    field_order = ["name", "url", "secret_headers", "version"]
    folded = {"Adapt an existing endpoint": ("request_template", "headers", "replay_turns", *HttpShape.path_names())}

    def _own(self) -> JsonObject:
        options, secret = self._given(*HttpShape.key_names()), self.secret()
        options["headers"] = read_headers(options.get("headers", "").splitlines())
        secrets = None if secret is None else read_headers(secret.splitlines())
        return {"options": HttpShape.from_json(options), "secrets": secrets}


class JudgeForm(ConnectionForm):
    provider = forms.ChoiceField(choices=[("openai", "OpenAI, or a compatible server"), ("anthropic", "Anthropic")])
    model = forms.CharField(
        max_length=200, help_text="As the provider names it. A dated version keeps runs comparable."
    )
    url = _optional("Address", "Leave it empty for the provider's own.")
    api_key = _optional(
        "API key",
        "Stored encrypted, and never shown again.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    pinned_version = _optional("Pinned version", "Golden warns when another answers. By default, the model's name.")
    max_output_tokens = forms.IntegerField(label="Most tokens in a reply", min_value=1, initial=4096)
    token_limit_name = forms.ChoiceField(
        label="That limit's name",
        choices=[(name, name) for name in ("max_completion_tokens", "max_tokens")],
        help_text="Some OpenAI-compatible servers know only max_tokens.",
    )
    temperature = forms.FloatField(required=False, min_value=0, max_value=2, help_text="Reasoning models refuse one.")
    reasoning_effort = _optional("Reasoning effort", "Such as none, low or high.", max_length=20)
    timeout = _timeout()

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


class ModelForm(AgentForm, JudgeForm, LimitsForm):
    system_prompt = _optional("System prompt", "The model is also offered the project's tools.", widget=text_area(8))
    max_turns = forms.IntegerField(label="Most turns for one reply", min_value=1, max_value=200, initial=20)
    input_price = _price("Input", "Dollars for a million tokens. Without prices, a run has no cost.")
    output_price = _price("Output")
    cached_input_price = _price("Cached input")

    field_order = ["name", "provider", "model", "url", "api_key", "system_prompt"]
    folded = {"Prices": ("input_price", "output_price", "cached_input_price"), **JudgeForm.folded}

    def _own(self) -> JsonObject:
        return {"options": self.model_settings(), "secrets": key_as_secrets(self.secret())}


class FileForm(AgentForm):
    file = forms.FileField()

    def __init__(self, stored: Connection | None, data: Any = None, files: Any = None) -> None:
        super().__init__(stored, data, files)
        if stored:
            self.fields["file"].required, self.fields["file"].help_text = False, "Leave it empty to keep the last one."

    def _own(self) -> JsonObject:
        return {"file": file.read() if (file := cleaned(self)["file"]) else None}


FORMS: dict[str, type[AgentForm]] = {
    Kind.HTTP: HttpForm,
    Kind.MODEL: ModelForm,
    Kind.REPLAY: FileForm,
    Kind.RECORDED: FileForm,
}


class ProbeForm(forms.Form):
    message = forms.CharField(
        label="What the user says",
        widget=text_area(2, placeholder="Where is order 1001?"),
        help_text="Something that needs a tool, and does no harm if the tool turns out to be real.",
    )
    entry_state = _optional("What the agent knows at the start", widget=_code(2, '{"account_id": "A-17"}'))
    tool_result = _optional("What its tools answer", "The canary is added.", widget=_code(2, '{"status": "shipped"}'))

    def arguments(self) -> JsonObject:
        return cleaned(self) | {name: self._object(name) for name in ("entry_state", "tool_result")}

    def _object(self, name: str) -> JsonObject:
        try:
            if not isinstance(value := loads(cleaned(self)[name] or "{}"), dict):
                raise InvalidInput("it should be a JSON object")
        except InvalidInput as error:
            raise error.at(str(self[name].label)) from None
        return value
