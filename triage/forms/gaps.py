"""Filling a gap: with an answer that is on hand, or in fields shaped like the tool's results."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from django import forms
from django.http import QueryDict

from triage.core.drafting.result_shapes import Shape
from triage.core.errors import InvalidInput
from triage.core.text import as_label
from triage.core.transcript import Call
from triage.core.values import MISSING, Json, storable_text
from triage.forms.editor.controls import Posted, Shown, read_number
from triage.forms.editor.groups import every_row, read_form
from triage.forms.editor.values import VALUE

#: How many rows a list offers, by how many lists it is inside.
_ROWS = (5, 2, 1)
_TEXT = Shape("text")
BLANK_ROWS = list(every_row(VALUE, {}).values())


class FillForm(forms.Form):
    source = forms.CharField(required=False)
    reason = forms.CharField(required=False)
    error = forms.CharField(required=False)
    base_version = forms.IntegerField()
    base_revision = forms.IntegerField()


@dataclass(frozen=True)
class AnswerField:
    """One value of an answer: a control, or a group of further fields."""

    name: str
    label: str
    shape: Shape
    depth: int = 0
    #: In a row of a keyed object, the field for its key.
    key: "AnswerField | None" = field(default=None)
    is_folded: bool = False

    @property
    def is_lines(self) -> bool:
        """A list of plain values, typed one a line."""
        return self.shape.kind == "list" and (self.shape.item or _TEXT).kind in ("text", "number")

    @property
    def is_group(self) -> bool:
        return self.shape.kind in ("fields", "list", "keyed") and not self.is_lines

    def parts(self) -> Iterator["AnswerField"]:
        for number, (name, shape) in enumerate(self.shape.fields.items()):
            yield AnswerField(f"{self.name}.{number}", as_label(name), shape, self.depth)
        if self.shape.item is None:
            return
        for number in range(_ROWS[min(self.depth, len(_ROWS) - 1)]):
            name, label = f"{self.name}.{number}", f"{self.label} {number + 1}"
            key = AnswerField(f"{name}.key", "Its id or name", _TEXT) if self.shape.kind == "keyed" else None
            yield AnswerField(name, label, self.shape.item, self.depth + 1, key, is_folded=number > 0)

    def read(self, posted: QueryDict) -> Json:
        """MISSING if nothing was typed."""
        if self.is_group:
            return self._read_group(posted)
        text = storable_text(posted.get(self.name, "")).strip()
        if not text:
            return MISSING
        if self.is_lines:
            return [self._plain(line.strip(), self.shape.item or _TEXT) for line in text.splitlines() if line.strip()]
        return self._plain(text, self.shape)

    def _plain(self, text: str, shape: Shape) -> Json:
        if shape.kind == "yes_no":
            return text == "yes"
        try:
            return read_number(text) if shape.kind == "number" else text
        except InvalidInput as error:
            raise error.at(self.label) from None

    def _read_group(self, posted: QueryDict) -> Json:
        read = [(part, part.read(posted)) for part in self.parts()]
        filled = [(part, value) for part, value in read if value is not MISSING]
        if not filled:
            return MISSING
        if self.shape.kind == "list":
            return [value for _, value in filled]
        if self.shape.kind == "fields":
            pairs = zip(self.shape.fields, read, strict=True)
            return {name: value for name, (_, value) in pairs if value is not MISSING}
        keyed = {}
        for part, value in filled:
            key = part.key.read(posted) if part.key else MISSING
            if key is MISSING or key in keyed:
                raise InvalidInput(f"{part.label} needs an id or name of its own.")
            keyed[key] = value
        return keyed


def answer_fields(shape: Shape) -> AnswerField:
    return AnswerField("answer", "Result", shape)


def free_answer(shape: Shape) -> Shown | None:
    """The editor's own rows, for a tool that is not known to answer with anything but text."""
    return Shown(VALUE, "free.result", {}) if shape.kind == "text" else None


def typed_answer(call: Call, shape: Shape, posted: QueryDict, error: str) -> Call:
    result, free = answer_fields(shape).read(posted), Posted(posted)
    if "free.result.kind" in posted:
        typed = read_form(VALUE, free, "free.result")
        result = typed if free.filled else result
    if result is MISSING and "finds_nothing" in posted:
        result = []
    if (result is MISSING) == (not error):
        raise InvalidInput("Fill in either what the tool answers, or the error that it gives.")
    return call.answered(error, marked_failed=True) if error else call.answered(result)
