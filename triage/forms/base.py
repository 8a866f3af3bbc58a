from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting

from triage.core.cases.case import WEIGHTS
from triage.core.errors import InvalidInput

SEVERITIES = [(severity, severity.capitalize()) for severity in WEIGHTS]


class Renderer(TemplatesSetting):
    form_template_name = "shared/form.html"
    field_template_name = "shared/field.html"


def text_area(rows: int = 3, **attrs: Any) -> forms.Textarea:
    return forms.Textarea({"rows": rows, **attrs})


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    """The form's values, or a refusal that names each field at fault."""
    if form.is_valid():
        return form.cleaned_data
    labels = {name: f"{form[name].label}: " for name in form.fields}
    raise InvalidInput(*(f"{labels.get(name, '')}{error}" for name, errors in form.errors.items() for error in errors))
