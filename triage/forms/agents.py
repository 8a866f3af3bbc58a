from typing import Any

from django import forms

from triage.actions.agents import MAX_CONCURRENCY, AgentSettings
from triage.actions.connections import key_as_secrets
from triage.core.connections.allowed_urls import read_headers
from triage.core.connections.settings import HttpShape
from triage.core.errors import InvalidInput
from triage.core.values import JsonObject
from triage.formats.files.decoding import loads
from triage.forms.base import cleaned, text_area
from triage.forms.connections import ConnectionForm, code_area, optional, secret_area, timeout_field
from triage.forms.judge import JudgeForm
from triage.models.agents import AgentKind
from triage.models.connections import Connection


def _price(label: str, help_text: str = "") -> forms.FloatField:
    return forms.FloatField(label=label, help_text=help_text, required=False, min_value=0)


class AgentForm(ConnectionForm):
    name = forms.CharField(max_length=100)
    version = optional("Version", "Change it when you deploy a new agent.", max_length=100)

    def settings(self, kind: str) -> AgentSettings:
        common = self._given("name", "url", "version", "concurrency", "timeout")
        return AgentSettings(kind=kind, tools_backend=cleaned(self).get("tools_backend"), **common, **self._own())

    def _own(self) -> JsonObject:
        raise NotImplementedError


class LimitsForm(forms.Form):
    concurrency = forms.IntegerField(label="Trials at once", min_value=1, max_value=MAX_CONCURRENCY, initial=4)
    timeout = timeout_field()
    tools_backend = optional(
        "Tools backend",
        "The URL of your own fake or staging tools. Look-ups that find no fixture are posted to URL/TOOL; "
        "writes never are. Members can read it.",
    )


class HttpForm(AgentForm, LimitsForm):
    url = forms.CharField(label="Address", help_text="Golden posts each user turn to this URL. Members can read it.")
    secret_headers = optional(
        "Secret headers",
        "One a line. Stored encrypted, and never shown again.",
        widget=secret_area(2, "Authorization: …"),
    )
    protocol = forms.ChoiceField(
        label="What it expects",
        required=False,
        choices=[
            ("golden", "Golden's own request"),
            ("openai-chat", "OpenAI chat completions"),
            ("ai-sdk", "The AI SDK's UI messages"),
        ],
    )
    model = optional("Model to ask for", 'Left empty, it is "agent".', max_length=200)
    stream = forms.BooleanField(label="Ask for a stream", required=False)
    no_other_tools = forms.BooleanField(
        label="Golden answers every tool that it has",
        required=False,
        help_text="A reply that reports no calls then counts as having made only those that Golden saw.",
    )
    mcp_port = forms.IntegerField(
        label="Port",
        required=False,
        min_value=1,
        max_value=65535,
        help_text="During its runs and tests, the worker serves MCP at /mcp on this port, one trial at a time.",
    )
    mcp_by_header = forms.BooleanField(
        label="Each call says which trial it is in",
        required=False,
        help_text="In a Golden-Conversation-Id header. Trials are then played at once.",
    )
    request_template = optional(
        "Request template",
        "JSON. It can use {{input}}, {{messages}}, {{conversation_id}}, {{tools_url}}, {{mcp_url}} and more.",
        widget=code_area(4, '{"question": "{{input}}", "tools_url": "{{tools_url}}"}'),
    )
    headers = optional("Other headers", "One a line, for what is no secret.", widget=code_area(1))
    replay_turns = forms.BooleanField(
        label="It keeps the history itself",
        required=False,
        help_text="Golden then sends a case's user turns one by one, under one conversation_id.",
    )
    final_path = optional("Path to the reply's text", "Such as data.answer or choices.0.message.content.")
    steps_path = optional("Path to its list of tool calls")
    messages_path = optional("Path to its list of messages")
    stop_reason_path = optional("Path to its stop reason")
    usage_path = optional("Path to its usage or token count")

    secret_field = "secret_headers"
    field_order = ["name", "url", "protocol", "no_other_tools", "secret_headers", "version"]
    folded = {
        "For a chat endpoint": ("model", "stream"),
        "A fixed MCP address": ("mcp_port", "mcp_by_header"),
        "Adapt an existing endpoint": ("request_template", "headers", "replay_turns", *HttpShape.path_names()),
    }

    def _own(self) -> JsonObject:
        options, secret = self._given(*HttpShape.key_names()), self.secret()
        options["headers"] = read_headers(options.get("headers", "").splitlines())
        secrets = None if secret is None else read_headers(secret.splitlines())
        return {"options": HttpShape.from_json(options), "secrets": secrets}


class ModelForm(AgentForm, JudgeForm, LimitsForm):
    system_prompt = optional("System prompt", "The model is also offered the project's tools.", widget=text_area(8))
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
    AgentKind.HTTP: HttpForm,
    AgentKind.MODEL: ModelForm,
    AgentKind.REPLAY: FileForm,
    AgentKind.RECORDED: FileForm,
}


class ProbeForm(forms.Form):
    message = forms.CharField(
        label="What the user says",
        widget=text_area(2, placeholder="Where is order 1001?"),
        help_text="Something that needs a tool, and does no harm if the tool turns out to be real.",
    )
    entry_state = optional("What the agent knows at the start", widget=code_area(2, '{"account_id": "A-17"}'))
    tool_result = optional(
        "What its tools answer", "The canary is added.", widget=code_area(2, '{"status": "shipped"}')
    )

    def arguments(self) -> JsonObject:
        return cleaned(self) | {name: self._object(name) for name in ("entry_state", "tool_result")}

    def _object(self, name: str) -> JsonObject:
        try:
            if not isinstance(value := loads(cleaned(self)[name] or "{}"), dict):
                raise InvalidInput("it should be a JSON object")
        except InvalidInput as error:
            raise error.at(str(self[name].label)) from None
        return value
