from django import forms

from triage.forms.base import SEVERITIES


class TargetsForm(forms.Form):
    fewest = forms.IntegerField(min_value=1, label="At least this many cases")
    most = forms.IntegerField(
        min_value=1, label="At most", help_text="20 to 50 suits most teams; 40 to 80 one with a dedicated owner."
    )
    stale_days = forms.IntegerField(min_value=1, label="Days until a card is stale")


class SeenForm(forms.Form):
    number = forms.IntegerField(label="Version")


class ConfirmForm(SeenForm):
    severity = forms.ChoiceField(choices=SEVERITIES)
    reason = forms.CharField(required=False)
