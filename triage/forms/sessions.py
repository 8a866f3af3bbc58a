from django import forms

from triage.core.session import FLAG_REASONS
from triage.forms.base import text_area


class UploadForm(forms.Form):
    file = forms.FileField(label="Sessions file", help_text="JSONL, one conversation a line, up to 32 MB.")


class FlagForm(forms.Form):
    reason = forms.ChoiceField(choices=list(FLAG_REASONS.items()))
    note = forms.CharField(required=False, widget=text_area(2))
