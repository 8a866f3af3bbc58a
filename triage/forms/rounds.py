import calendar
from collections.abc import Iterable
from typing import Any

from django import forms

from triage.forms.base import text_area
from triage.models.people import Member
from triage.models.rounds import Outcome


class DecisionForm(forms.Form):
    outcome = forms.ChoiceField(choices=Outcome.choices)
    revision = forms.IntegerField(required=False)
    name = forms.CharField(required=False)
    mode = forms.IntegerField(label="Failure mode", required=False)
    lack = forms.CharField(required=False)
    then_promote = forms.BooleanField(required=False)


class TargetForm(forms.Form):
    """The row that a change is aimed at."""

    target = forms.IntegerField(label="Choice")


class ScheduleForm(forms.Form):
    weeks = forms.TypedChoiceField(
        label="Open a round", coerce=int, choices=[(1, "Every week"), (2, "Every two weeks"), (0, "Only by hand")]
    )
    weekday = forms.TypedChoiceField(label="On", coerce=int, choices=list(enumerate(calendar.day_name)))
    hour = forms.TypedChoiceField(label="At", coerce=int, choices=[(hour, f"{hour:02}:00") for hour in range(24)])
    zone = forms.CharField(label="Time zone", widget=forms.TextInput({"list": "zones"}))
    owner = forms.ChoiceField(required=False, help_text="The person who sees to it that each round is cleared.")

    def __init__(self, *args: Any, people: Iterable[Member], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        writers = [(person.user.username, str(person.user)) for person in people if person.can_write]
        self.fields["owner"].choices = [("", "Whoever owned the last round"), *writers]  # type: ignore[attr-defined]


class ModeForm(forms.Form):
    name = forms.CharField(max_length=200)
    description = forms.CharField(required=False, widget=text_area())
    fixed_on = forms.DateField(
        label="The fix shipped on",
        required=False,
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
        help_text="If left empty, it is when its cases began to pass on the current agent.",
    )


class SurveyForm(forms.Form):
    picks = forms.IntegerField(label="Sessions to read")
