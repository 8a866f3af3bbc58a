from typing import Any

from django import forms

from triage.core.connections.pulls import OWN_SETTINGS, USUAL_URLS, PullSettings
from triage.core.errors import InvalidInput
from triage.forms.base import cleaned, text_area
from triage.models.pulls import TraceSource

#: The settings that are lists, and what parts their items.
_LISTS = {"environments": ",", "trace_names": ",", "tags": ",", "flag_when": "\n"}


class PullForm(forms.Form):
    url = forms.CharField(
        label="Address", max_length=500, help_text="Change it for another region, or your own server."
    )
    public_key = forms.CharField(widget=forms.TextInput({"autocomplete": "off"}))
    key = forms.CharField(
        label="Secret key",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Stored encrypted, and never shown again.",
    )
    project = forms.CharField(label="Tracing project", help_text="Its name, as LangSmith shows it.")
    workspace = forms.CharField(label="Workspace id", required=False, help_text="Only for a key that has several.")
    environments = forms.CharField(
        required=False, help_text="Take only traces from one of these. Put commas between them."
    )
    trace_names = forms.CharField(required=False, help_text="Take only traces with one of these names.")
    tags = forms.CharField(required=False, help_text="Take only traces with one of these tags.")
    filter = forms.CharField(
        required=False, help_text='Take only traces whose root run meets it, such as has(tags, "production").'
    )
    flag_when = forms.CharField(
        label="Flag a session when a score is",
        required=False,
        widget=text_area(3, placeholder="correctness < 0.5\ntone = rude"),
        help_text="One rule a line. A user's thumbs-down is flagged without one.",
    )
    days_back = forms.IntegerField(label="Days to go back", min_value=0, max_value=365)
    every_minutes = forms.IntegerField(label="Minutes between pulls", min_value=1, max_value=10_080)
    paused = forms.BooleanField(label="Pause the schedule", required=False)
    #: Never saved. It shows up a connection to the other service that was made while this form was open.
    base_service = forms.CharField(label="Connected to", required=False, widget=forms.HiddenInput)

    def __init__(self, service: str, *arguments: Any, **named: Any) -> None:
        """With only the fields that this service has."""
        super().__init__(*arguments, **named)
        self.service = service
        for other, names in OWN_SETTINGS.items():
            if other != service:
                for name in names:
                    del self.fields[name]
        if service == "langsmith":
            self.fields["key"].label = "API key"

    @classmethod
    def showing(cls, service: str, source: TraceSource | None) -> "PullForm":
        is_stored = source is not None and source.settings.service == service
        if source and is_stored:
            initial = source.settings.model_dump() | {"url": source.url}
        else:
            initial = {name: field.default for name, field in PullSettings.model_fields.items()}
            initial["url"] = USUAL_URLS[service]
        for name, separator in _LISTS.items():
            initial[name] = separator.replace(",", ", ").join(initial[name])
        form = cls(service, initial=initial | {"base_service": source.service_name if source else ""})
        form.fields["key"].required = not is_stored
        if is_stored:
            form.fields["key"].widget.attrs["placeholder"] = "One is stored. Leave this empty to keep it."
        return form

    def arguments(self) -> dict[str, Any]:
        """For `save_source`."""
        values = dict(cleaned(self))
        url, key = values.pop("url"), values.pop("key")
        del values["base_service"]
        for name, separator in _LISTS.items():
            values[name] = [item for item in values.get(name, "").split(separator) if item.strip()]
        try:
            settings = PullSettings.from_json(values | {"service": self.service})
        except InvalidInput as error:
            raise InvalidInput(*map(self._labelled, error.problems)) from None
        return {"url": url, "key": key or None, "settings": settings}

    def _labelled(self, problem: str) -> str:
        place, _, cause = problem.partition(": ")
        name = place.partition(".")[0]
        if name == "flag_when":
            return f"A rule for scores {cause}."
        return f"{self[name].label} {cause}." if name in self.fields else problem
