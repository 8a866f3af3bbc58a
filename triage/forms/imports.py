from django import forms


class UploadForm(forms.Form):
    file = forms.FileField(label="Sessions file", help_text="JSONL, one conversation a line, up to 32 MB.")
