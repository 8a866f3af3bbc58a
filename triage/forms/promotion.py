from django import forms

from triage.core.promotion import Mistake
from triage.forms.base import SEVERITIES, cleaned

MISTAKES = [
    ("not_called", "It should not have made this call"),
    ("called_first", "It should first have called another tool"),
    ("said", "It should have said something"),
    ("not_said", "It should not have said something"),
]


class PromotionForm(forms.Form):
    step = forms.RegexField(
        r"^\d{1,6}(\.\d{1,6})?$",
        label="Step",
        error_messages={"required": "pick the step in the conversation where it went wrong."},
    )
    kind = forms.ChoiceField(
        label="What was the mistake?", choices=MISTAKES, initial="not_called", widget=forms.RadioSelect
    )
    detail = forms.CharField(
        label="Which tool, or which words?", required=False, widget=forms.TextInput({"list": "tools"})
    )
    title = forms.CharField(max_length=200, help_text="Name the situation, such as “Refund outside the window”.")
    severity = forms.ChoiceField(choices=SEVERITIES, initial="medium")

    def mistake(self) -> Mistake:
        values = cleaned(self)
        message, _, call = values["step"].partition(".")
        return Mistake(values["kind"], int(message), int(call) if call else None, values["detail"])
