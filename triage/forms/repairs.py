from django import forms

from triage.forms.case_list import PicksField


class RepairForm(forms.Form):
    repair = forms.CharField()
    base_version = forms.IntegerField()
    base_revision = forms.IntegerField()
    reason = forms.CharField(required=False)


class RepairManyForm(forms.Form):
    picks = PicksField(label="Cases", required=False)
    #: From one card's own button. It has another name, since the page counts and ticks every input called "picks".
    only = PicksField(label="Case", required=False)
    reason = forms.CharField(required=False)
