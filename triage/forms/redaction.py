from typing import Any

from django import forms

from triage.actions.redaction import MAX_RETENTION_DAYS
from triage.forms.base import text_area


class Lines(forms.CharField):
    """A list, written an item a line."""

    def __init__(self, rows: int = 4, **options: Any) -> None:
        super().__init__(required=False, widget=text_area(rows, spellcheck="false", **{"class": "code"}), **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, super().clean(value).splitlines()))))


class RedactionForm(forms.Form):
    patterns = Lines(
        label="Also replace",
        help_text=r"A regular expression a line, such as POL-\d{8}. If it has a (group), only the group is replaced.",
    )
    exceptions = Lines(
        label="Never replace",
        help_text="One a line: a value such as your support number, a domain as @shop.example, "
        "or a field as field:store_phone.",
    )


class SampleForm(RedactionForm):
    sample = forms.CharField(max_length=100_000, label="Some text to try")


class RetentionForm(forms.Form):
    days = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=MAX_RETENTION_DAYS,
        label="Days to keep a session",
        help_text="Counted from when it arrived. Leave it empty to keep sessions until someone erases them.",
    )
