from django import forms

from triage.models.reminders import Event


class RemindersForm(forms.Form):
    by_email = forms.MultipleChoiceField(label="By e-mail", choices=Event.choices, required=False)
    by_webhook = forms.MultipleChoiceField(choices=Event.choices, required=False)
    webhook = forms.CharField(label="Webhook address", max_length=2000, required=False)
    remove_webhook = forms.BooleanField(required=False)
