from django import forms


class TokenForm(forms.Form):
    name = forms.CharField(label="What is it for?", max_length=100, widget=forms.TextInput({"placeholder": "CI"}))
