from django import forms

from triage.actions.agents import MAX_CONCURRENCY


class AgentForm(forms.Form):
    name = forms.CharField(max_length=100)
    url = forms.CharField(label="Address", help_text="Golden posts each user turn to this URL.")
    version = forms.CharField(max_length=100, required=False, help_text="Change it when you deploy a new agent.")
    concurrency = forms.IntegerField(label="Trials at once", min_value=1, max_value=MAX_CONCURRENCY, initial=4)
    timeout = forms.FloatField(label="Seconds to wait for a reply", min_value=0.1, max_value=3600, initial=120)
