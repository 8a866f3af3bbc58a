from collections.abc import Mapping, Sequence

from django import forms
from django.http import QueryDict

from triage.core.session import FLAG_REASONS
from triage.forms.base import text_area


class FlagForm(forms.Form):
    reason = forms.ChoiceField(choices=[choice for choice in FLAG_REASONS.items() if choice[0] != "house_rule"])
    note = forms.CharField(required=False, widget=text_area(2))


class FilterForm(forms.Form):
    q = forms.CharField(
        required=False,
        label="Search",
        widget=forms.SearchInput({"placeholder": "Words, or an id", "data-key": "/", "data-key-name": "Search"}),
    )
    tool = forms.CharField(required=False, strip=False)
    flag = forms.ChoiceField(required=False, choices=[("", "Any"), *FLAG_REASONS.items()])
    status = forms.CharField(required=False, strip=False)
    agent_version = forms.CharField(required=False, strip=False)
    since = forms.DateField(required=False, label="From", widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(required=False, label="To", widget=forms.DateInput({"type": "date"}))

    def __init__(self, asked: QueryDict, choices: Mapping[str, Sequence[str]]) -> None:
        """A link may name a value that no recent session has, so the choices do not limit what is asked."""
        super().__init__(asked)
        for name, values in choices.items():
            options = {"": "Any"} | {value: value[:60] for value in (*values, asked.get(name)) if value}
            self.fields[name].widget = forms.Select(choices=list(options.items()))
