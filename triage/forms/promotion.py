from django import forms

from triage.core.drafting.from_session import Mistake
from triage.forms.base import SEVERITIES, cleaned

CALL_MISTAKES = [
    ("not_called", "It should not have made this call"),
    ("called_first", "It should first have called another tool"),
    ("wrong_argument", "An argument was wrong"),
]
WORD_MISTAKES = [("said", "It should have said something"), ("not_said", "It should not have said something")]
OMISSION = ("omitted", "It should have done something here")


class StepForm(forms.Form):
    step = forms.RegexField(
        r"^[0-9]{1,6}(\.[0-9]{1,6})?$",
        label="Step",
        error_messages={"required": "pick the step in the conversation where it went wrong."},
    )

    def place(self) -> tuple[int, int | None]:
        message, _, call = cleaned(self)["step"].partition(".")
        return int(message), int(call) if call else None


class MistakeForm(StepForm):
    kind = forms.ChoiceField(label="The mistake", choices=[*CALL_MISTAKES, *WORD_MISTAKES, OMISSION])
    tool = forms.CharField(required=False)
    argument = forms.CharField(required=False)
    value = forms.CharField(required=False)
    words = forms.CharField(required=False)
    cut = forms.IntegerField(required=False)

    def mistake(self) -> Mistake:
        values = cleaned(self)
        detail = {"called_first": "tool", "wrong_argument": "value"}.get(values["kind"], "words")
        return Mistake(values["kind"], *self.place(), values[detail], values["argument"])


class CardForm(forms.Form):
    title = forms.CharField(
        max_length=200,
        widget=forms.TextInput({"data-key": "t", "data-key-name": "Write the title"}),
        help_text="Name the situation, such as “Refund outside the window”.",
    )
    severity = forms.ChoiceField(choices=SEVERITIES, initial="medium")


class SecondCaseForm(forms.Form):
    #: Sent by a page that can show the session's cases, and offer the tick.
    asks_first = forms.BooleanField(required=False)
    beside = forms.IntegerField(required=False, min_value=0, max_value=10**15)

    def newest_known(self) -> int | None:
        values = cleaned(self)
        return values["beside"] or (0 if values["asks_first"] else None)


class FailureCardForm(CardForm):
    failure_mode = forms.CharField(
        max_length=200,
        required=False,
        widget=forms.TextInput({"list": "modes", "placeholder": "Same as the title"}),
    )
    whole_group = forms.BooleanField(required=False)
