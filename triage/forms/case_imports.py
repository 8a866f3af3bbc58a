"""The files of an import, and the choices made in its preview."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict
from django.utils.datastructures import MultiValueDict

from triage.core.cases.catalogue import Catalogue
from triage.core.errors import TooLarge
from triage.core.naming import first_free
from triage.formats.case_files.csv_export import FIELDS, HOLDERS
from triage.formats.case_imports.columns import KEEP, SKIP
from triage.formats.case_imports.reading import Choices

MAX_BYTES = 32 * 1024 * 1024


def _labels(holder: str | None) -> list[tuple[str, str]]:
    return [(name, field.label) for name, field in FIELDS.items() if HOLDERS.get(name) == holder]


#: What a column can fill, in groups.
TARGETS = {
    "No field": [(KEEP, "Keep in metadata"), (SKIP, "Leave out")],
    "The case": _labels(None),
    "Checks": _labels("expect"),
    "Notes": _labels("notes"),
}


class ImportForm(forms.Form):
    text = forms.CharField(required=False, strip=False)
    seen = forms.CharField(required=False)
    sheet = forms.CharField(required=False, strip=False)
    reason = forms.CharField(required=False, max_length=2000)
    overwrite = forms.BooleanField(required=False)


def sent_files(uploads: "MultiValueDict[str, UploadedFile[Any]]") -> dict[str, bytes]:
    sent = [file for field in uploads for file in uploads.getlist(field)]
    if sum(file.size or 0 for file in sent) > MAX_BYTES:
        raise TooLarge("The files come to more than 32 MB. Import them in parts.")
    files: dict[str, bytes] = {}
    for file in sent:
        # A browser sends no folders, so namesakes get made-up ones and a task cannot take the wrong one.
        name = file.name or ""
        files[f"{first_free('copy', {n.partition('/')[0] for n in files})}/{name}" if name in files else name] = (
            file.read()
        )
    return files


def chosen(data: QueryDict, sheet: str, catalogue: Catalogue) -> Choices:
    def under(kind: str) -> dict[str, str]:
        names, values = data.getlist(f"{kind}_name"), data.getlist(kind)
        return {name: value.strip() for name, value in zip(names, values, strict=False) if value.strip()}

    return Choices(under("column"), under("fixture"), sheet, catalogue)
