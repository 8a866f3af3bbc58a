"""Importing cases. The files stay in the browser's form between preview and import, so nothing waits on the server."""

import base64
from collections import Counter
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.case_imports import import_cases
from triage.actions.operations import is_large
from triage.core.errors import InvalidInput
from triage.formats.case_imports.files import read_import
from triage.formats.case_imports.reading import Choices, ImportReading
from triage.formats.release_files.contents import sha256
from triage.forms.base import cleaned
from triage.forms.case_imports import TARGETS, ImportForm, chosen, sent_files
from triage.models.cases import State
from triage.models.operations import OperationKind
from triage.models.people import Role
from triage.queries.case_imports import PlannedImport
from triage.queries.tools import project_catalogue
from triage.views.base import BOTH, Request, route
from triage.views.operations import hand_over

SHOWN = 100
_CHANGED = "Nothing was imported: the text or the files changed after the preview. Check this new one, then import."
_UNCONFIRMED = "Nothing was imported: a data file's tool is not confirmed yet. Check the tools below, then import."


def cases_import(request: Request) -> HttpResponse:
    if request.method != "POST":
        return render(request, "case_imports/import.html")
    form, catalogue = cleaned(ImportForm(request.POST)), project_catalogue(request.project)
    files = sent_files(request.FILES) | ({"pasted text": form["text"].encode()} if form["text"].strip() else {})
    if not files:
        return _show(request, {"refusal": "Choose a file, or paste a case."})
    choices = chosen(request.POST, form["sheet"], catalogue)
    try:
        reading = read_import(files, choices)
    except InvalidInput as error:
        return _show(request, {"refusal": f"Nothing can be imported: {error}"})
    # Only what was previewed is saved, and a proposed tool is confirmed by being sent back.
    seen = sha256(b"".join(files.values()))
    saving = "save" in request.POST and form["seen"] == seen and not any(d.unconfirmed for d in reading.drafts)
    if saving and is_large(OperationKind.IMPORT, len(reading.drafts)):
        return _hand_over(request, files, choices, form)
    steps = import_cases(
        by=request.member, reading=reading, reason=form["reason"], overwrite=form["overwrite"], dry_run=not saving
    )
    context = {"form": form, "seen": seen, "saved": saving, "tools": list(catalogue)}
    if "save" in request.POST and not saving:
        context["refusal"] = _CHANGED if form["seen"] != seen else _UNCONFIRMED
    return _show(request, context | _summary(reading, steps))


def _show(request: Request, context: dict[str, Any]) -> HttpResponse:
    """A refusal takes the preview's place, so that an older preview cannot be mistaken for this one."""
    response = render(request, f"case_imports/{'_preview' if request.htmx else 'import'}.html", context)
    if not context.get("saved") or context["refused"]:
        response["Golden-Unsaved"] = "yes"  # so the browser goes on keeping the pasted text
    return response


def _hand_over(request: Request, files: dict[str, bytes], choices: Choices, form: dict[str, Any]) -> HttpResponse:
    asked = {
        "files": {name: base64.b64encode(data).decode() for name, data in files.items()},
        "columns": choices.columns,
        "fixtures": choices.fixtures,
        "sheet": choices.sheet,
        "reason": form["reason"],
        "overwrite": form["overwrite"],
    }
    return hand_over(request, OperationKind.IMPORT, asked)


def _summary(reading: ImportReading, steps: list[PlannedImport]) -> dict[str, Any]:
    counts = Counter[str](step.fate for step in steps)
    refused = [step for step in steps if step.fate in ("rejected", "conflict")]
    listed = sorted(
        (step for step in steps if step.spec and step.fate != "rejected"), key=lambda s: s.fate == "unchanged"
    )
    return {
        "reading": reading,
        "targets": TARGETS,
        "counts": counts,
        "changes": counts["created"] + counts["updated"],
        "makes_versions": any(s.fate == "updated" and s.case and s.case.latest.state != State.DRAFT for s in steps),
        "refused": refused[:SHOWN],
        "refused_count": len(refused),
        "steps": listed[:SHOWN],
        "step_count": len(listed),
        "warnings": reading.warnings,
    }


urlpatterns = [route("cases/import/", cases_import, Role.AUTHOR, BOTH)]
