from django import forms

from triage.models.reviews import Kind, Review

APPROVE_AND_NEXT = "approve_and_next"


class VersionForm(forms.Form):
    """The version that the person was looking at."""

    version = forms.IntegerField()


class ReviewForm(VersionForm):
    verdict = forms.ChoiceField(choices=[(one, one) for one in (Review.APPROVE, APPROVE_AND_NEXT, Review.DISPUTE)])
    comment = forms.CharField(required=False)
    past_hole = forms.CharField(required=False)
    kind = forms.ChoiceField(choices=Kind.choices)
    proposal = forms.IntegerField(required=False)


class ReplyForm(forms.Form):
    text = forms.CharField(required=False)


class CommentForm(VersionForm, ReplyForm):
    check = forms.CharField(required=False)


class OwnerForm(forms.Form):
    owner = forms.CharField(required=False)


class ReasonForm(forms.Form):
    reason = forms.CharField()


class SettlementForm(ReasonForm):
    upheld = forms.BooleanField(required=False)


class RetirementForm(ReasonForm):
    successor = forms.CharField(required=False)


class KnownFailureForm(ReasonForm):
    owner = forms.CharField()
    until = forms.DateField()
