from django import forms

from triage.forms.base import text_area


class YamlForm(forms.Form):
    yaml = forms.CharField(label="The case", strip=False, widget=text_area(28, spellcheck="false", **{"class": "code"}))
    reason = forms.CharField(label="Reason for the change", required=False, help_text="Reviewers read this.")
    base_version = forms.IntegerField(required=False, widget=forms.HiddenInput)
    base_revision = forms.IntegerField(required=False, widget=forms.HiddenInput)


class PinForm(forms.Form):
    should = forms.ChoiceField(choices=[("pass", "Should pass"), ("fail", "Should fail")])
