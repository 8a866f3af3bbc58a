from itertools import islice
from typing import Any

from django import forms

from triage.core.values import JsonObject
from triage.formats.session_files.mappings import PARTS, field_paths

_MAX_CHOICES = 300


class UploadForm(forms.Form):
    file = forms.FileField(
        label="Sessions file",
        help_text="JSON, JSONL, CSV or XLSX; gzip too; up to 1 GB. The format is told from the content.",
    )


class EnvironmentsForm(forms.Form):
    environments = forms.CharField(label="Environments to take", required=False)

    @classmethod
    def showing(cls, names: list[str]) -> "EnvironmentsForm":
        return cls(initial={"environments": ", ".join(names)})


class MappingForm(forms.Form):
    """A choice of the file's fields for each part of a session."""

    def __init__(self, record: JsonObject, chosen: dict[str, str], **options: Any) -> None:
        super().__init__(initial=chosen, label_suffix="", **options)
        paths = dict.fromkeys([*(path for path, _ in islice(field_paths(record), _MAX_CHOICES)), *chosen.values()])
        choices = [("", "–"), *((path, path) for path in paths)]
        for name, part in PARTS.items():
            self.fields[name] = forms.ChoiceField(label=part.label, choices=choices, required=False)
