"""What the forms of agents and of the judge share. No secret is ever put back into one."""

from collections.abc import Iterator
from typing import Any

from django import forms

from triage.core.values import JsonObject
from triage.forms.base import cleaned, text_area
from triage.models.connections import Connection


def optional(label: str, help_text: str = "", **more: Any) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False, **more)


def code_area(rows: int, placeholder: str = "") -> forms.Textarea:
    return text_area(rows, placeholder=placeholder, spellcheck="false", **{"class": "code"})


def secret_area(rows: int, placeholder: str = "") -> forms.Textarea:
    """Neither the browser nor Golden's script remembers what is typed into it."""
    area = code_area(rows, placeholder)
    area.attrs["autocomplete"] = "off"
    return area


def timeout_field() -> forms.FloatField:
    return forms.FloatField(label="Seconds to wait for a reply", min_value=0.1, max_value=3600, initial=120)


class ConnectionForm(forms.Form):
    #: The fields that are folded away, under each heading.
    folded: dict[str, tuple[str, ...]] = {}
    secret_field = ""

    def __init__(self, stored: Connection | None, data: Any = None, files: Any = None) -> None:
        columns = ("name", "url", "version", "concurrency", "timeout", "tools_backend")
        shown = {name: getattr(stored, name, None) for name in columns}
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
