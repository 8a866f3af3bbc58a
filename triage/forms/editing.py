"""What a form that edits a stored thing was opened on, and how two people's edits of it combine."""

import json
from dataclasses import dataclass
from typing import Any, TypeAlias

from django import forms
from django.http import QueryDict

from triage.core.errors import InvalidInput
from triage.core.values import JsonObject, digest
from triage.formats.files.decoding import loads

#: By field, what a browser would post. A secret is never shown, so it is always empty here.
Values: TypeAlias = dict[str, list[str]]

MARKER = "opened_on"


@dataclass(frozen=True)
class Edits:
    """One form's values, by field: as it was opened, as it was posted, and as they are stored now."""

    opened: JsonObject
    mine: JsonObject
    theirs: JsonObject
    #: The fields that are sets of ticks. Two edits of one never clash, since each tick stands alone.
    ticks: frozenset[str] = frozenset()

    @property
    def changed(self) -> list[str]:
        """The fields that someone else has changed since."""
        return [name for name, value in self.theirs.items() if value != self.opened.get(name, value)]

    @property
    def clashes(self) -> list[str]:
        whole = [name for name in self.changed if name not in self.ticks]
        return [name for name in whole if self.mine[name] not in (self.opened[name], self.theirs[name])]

    @property
    def stamp(self) -> str:
        """Names their save, so that an answer to it is not taken for an answer to a later one."""
        return digest(self.theirs)

    def taken(self) -> JsonObject:
        """What to put in place of mine to combine the two. Where both changed a field, mine stays."""
        taken = {}
        for name in self.changed:
            opened, mine, theirs = self.opened[name], self.mine[name], self.theirs[name]
            if mine == opened:
                taken[name] = theirs
            elif name in self.ticks:
                kept = [tick for tick in mine if tick in theirs or tick not in opened]
                taken[name] = kept + [tick for tick in theirs if tick not in opened and tick not in mine]
        return taken


def marker_of(shown: forms.BaseForm | JsonObject) -> str:
    return json.dumps(_shown_values(shown) if isinstance(shown, forms.BaseForm) else shown)


def opened_on(data: QueryDict) -> JsonObject:
    try:
        opened = loads(data.get(MARKER, ""))
    except InvalidInput:
        opened = None
    if not isinstance(opened, dict) or not all(isinstance(value, list) for value in opened.values()):
        raise InvalidInput("The form came damaged. Nothing was changed; reload the page.")
    return opened


def edits_of(stored: forms.BaseForm, data: QueryDict) -> Edits:
    """`stored` is the form as it would be shown now, and `data` a post of it that has a marker."""
    mine = {name: _tidied(data.getlist(name)) for name in stored.fields}
    ticks = frozenset(name for name, field in stored.fields.items() if isinstance(field, forms.MultipleChoiceField))
    return Edits(opened_on(data), mine, _shown_values(stored), ticks)


def in_words(field: forms.BoundField, values: list[str]) -> str:
    if isinstance(field.field, forms.BooleanField):
        return "On" if values else "Off"
    labels = {str(value): str(label) for value, label in getattr(field.field, "choices", ())}
    return ", ".join(labels.get(value, value) for value in values or [""]) or "Empty"


def _shown_values(form: forms.BaseForm) -> Values:
    return {field.name: _tidied(_as_posted(field)) for field in form}


def _as_posted(field: forms.BoundField) -> list[str]:
    widget, value = field.field.widget, field.value()
    if isinstance(widget, forms.CheckboxInput):
        return ["on"] if value else []
    if isinstance(widget, forms.Select) and not widget.allow_multiple_selected and value is None:
        return [str(choice) for choice, _ in list(widget.choices)[:1]]  # a list shows its first option
    shown: Any = widget.format_value(value)
    return shown if isinstance(shown, list) else [shown or ""]


def _tidied(values: list[str]) -> list[str]:
    """Without the differences that a browser makes and nobody typed."""
    return sorted(value.replace("\r\n", "\n").strip() for value in values if value.strip())
