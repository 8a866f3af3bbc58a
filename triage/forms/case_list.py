"""Filtering the list of cases, and acting on several of them."""

from collections.abc import Iterable
from typing import Any, get_args

from django import forms

from triage.actions.bulk import Pick
from triage.core.cases.case import Bucket, ProvenanceKind
from triage.core.text import as_label
from triage.forms.base import SEVERITIES
from triage.models.cases import State
from triage.models.people import Member
from triage.queries.cases import NONE

_RESULTS = [("pass", "Passed"), ("fail", "Failed"), ("indeterminate", "Could not tell"), ("error", "Could not run")]


def _named(values: Iterable[str]) -> list[tuple[str, str]]:
    return [(value, as_label(value)) for value in values]


def _menu(label: str, choices: Iterable[tuple[str, str]]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=[("", label), *choices], required=False)


class CaseFilterForm(forms.Form):
    q = forms.CharField(label="Search", required=False)
    state = _menu("State", State.choices)
    severity = _menu("Severity", SEVERITIES)
    bucket = _menu("Bucket", [*_named(get_args(Bucket)), (NONE, "No bucket")])
    provenance = _menu("From", [*_named(get_args(ProvenanceKind)), (NONE, "Not said")])
    tag = forms.CharField(label="Tag", required=False, widget=forms.Select)
    owner = forms.CharField(label="Owner", required=False, widget=forms.Select)
    result = _menu("Last result", [*_RESULTS, (NONE, "Not run")])

    def offer(self, tags: Iterable[str], people: Iterable[Member]) -> None:
        """Fill the menus. A tag or an owner that the address names stays on offer, so the filter is never unseen."""
        owners = {person.user.username: str(person.user) for person in people} | {NONE: "Nobody"}
        for name, known in (("tag", {tag: tag for tag in tags}), ("owner", owners)):
            asked, field = self.data.get(name, ""), self.fields[name]
            field.widget.choices = list(
                ({"": field.label} | known | {asked: known.get(asked, asked or field.label)}).items()
            )

    @property
    def menus(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in ("q", "state")]


class PicksField(forms.Field):
    """Ticked boxes, each valued `id:version`."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[Pick]:
        pairs = [one.partition(":")[::2] for one in value or ()]
        if not all(key.isprintable() and number.isdecimal() and len(number) < 10 for key, number in pairs):
            raise forms.ValidationError("The choice could not be read. Reload the page.")
        return [Pick(key, int(number)) for key, number in pairs]


class BulkForm(forms.Form):
    picks = PicksField(label="Cases", required=False)
    #: In place of the ticked ones, all that the filters match, if they are still this many.
    matching = forms.IntegerField(required=False)
    action = forms.ChoiceField(choices=_named(["tag", "untag", "assign", "submit"]))
    tags = forms.CharField(required=False)
    reason = forms.CharField(required=False)
    owner = forms.CharField(required=False)


class BatchForm(forms.Form):
    picks = PicksField(label="Cases", required=False)
    comment = forms.CharField(required=False)
