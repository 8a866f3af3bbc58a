from django import forms

from triage.models.reviews import Kind, Review


class VersionForm(forms.Form):
    """The version that the person was looking at."""

    version = forms.IntegerField()


class ReviewForm(VersionForm):
    verdict = forms.ChoiceField(choices=[(Review.APPROVE, "Approve"), (Review.DISPUTE, "Dispute")])
    comment = forms.CharField(required=False)
    kind = forms.ChoiceField(choices=Kind.choices)
    proposal = forms.IntegerField(required=False)


class ReasonForm(forms.Form):
    reason = forms.CharField()


class SettlementForm(ReasonForm):
    upheld = forms.BooleanField(required=False)


class RetirementForm(ReasonForm):
    successor = forms.CharField(required=False)


class KnownFailureForm(ReasonForm):
    owner = forms.CharField()
    until = forms.DateField()
