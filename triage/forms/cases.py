"""What the editor posts beside the case itself."""

import json
from dataclasses import dataclass

from django import forms
from django.http import QueryDict

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.origins import recordings_by_origin, without_stale_origins
from triage.core.errors import InvalidInput
from triage.formats.case_files.jsonl import read_case
from triage.formats.case_files.yaml_text import read_case_yaml
from triage.formats.files.decoding import loads
from triage.forms.base import cleaned
from triage.forms.editor.card import read_card
from triage.models.cases import Version


@dataclass(frozen=True)
class Base:
    """What the person had before them when they began to edit."""

    number: int = 0
    revision: int = 0
    body: str = "{}"

    @classmethod
    def of(cls, version: Version) -> "Base":
        body = version.body if version.body.isascii() else json.dumps(json.loads(version.body))
        return cls(version.number, version.revision, body)

    @property
    def spec(self) -> CaseSpec:
        return read_case(loads(self.body), stored=True)[0]

    @property
    def stamp(self) -> str:
        return f"{self.number}.{self.revision}"


class EditorForm(forms.Form):
    #: The button that was pressed, as `name` or `name:detail`. None means "save".
    intent = forms.CharField(required=False, strip=False)
    reason = forms.CharField(required=False)
    agent = forms.IntegerField(required=False, min_value=1, max_value=2**31)
    base_version = forms.IntegerField(required=False)
    base_revision = forms.IntegerField(required=False)
    base_body = forms.CharField(required=False)

    def base(self) -> Base:
        values = cleaned(self)
        return Base(values["base_version"] or 0, values["base_revision"] or 0, values["base_body"] or "{}")


def posted_case(data: QueryDict, catalogue: Catalogue | None = None) -> tuple[CaseSpec, list[str]]:
    """The case on whichever tab was open, and any warnings about how it was written."""
    if "yaml" in data:
        spec, warnings = read_case_yaml(data.get("yaml", ""))
    elif "case.title" in data:
        spec, warnings = read_card(data, catalogue), []
    else:
        raise InvalidInput("The form came without the case. Nothing was changed.")
    return spec.replace(fixtures=without_stale_origins(spec.fixtures, _origins_as_drawn(data))), warnings


def drawn_origins(spec: CaseSpec) -> str:
    """Goes along with the fields, which still name an origin after an autosave has dropped it."""
    return json.dumps(recordings_by_origin(spec.fixtures))


def _origins_as_drawn(data: QueryDict) -> dict[str, list[str]]:
    origins = loads(data.get("origins") or "{}")
    if not isinstance(origins, dict) or not all(isinstance(digests, list) for digests in origins.values()):
        raise InvalidInput("The form came damaged. Nothing was changed; reload the page.")
    return origins


class PinForm(forms.Form):
    should = forms.ChoiceField(choices=[("pass", "Should pass"), ("fail", "Should fail")])
