from django import forms

from triage.models.tokens import Scope


class TokenForm(forms.Form):
    name = forms.CharField(label="What is it for?", max_length=100, widget=forms.TextInput({"placeholder": "CI"}))
    scope = forms.ChoiceField(label="It may do", choices=Scope.choices, initial=Scope.FULL, widget=forms.RadioSelect)
