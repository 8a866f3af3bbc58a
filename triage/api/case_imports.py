from collections import Counter
from typing import Annotated

from ninja import Query, Router, Schema
from pydantic import Field

from triage.actions.case_imports import import_cases
from triage.api.base import ApiRequest, raw_body
from triage.core.errors import InvalidInput
from triage.core.values import JsonObject, storable_text
from triage.formats.case_imports.files import read_import
from triage.formats.case_imports.reading import Choices, ImportReading, pairs
from triage.forms.case_imports import sent_files
from triage.models.people import Role
from triage.queries.case_imports import PlannedImport
from triage.queries.tools import project_catalogue

router = Router(tags=["cases"])


class ImportOptions(Schema):
    dry_run: Annotated[bool, Field(description="Answer as if importing, and change nothing.")] = False
    column: Annotated[list[str], Field(description='HEADER=FIELD, where FIELD may be "keep" or "skip".')] = []
    fixture: Annotated[list[str], Field(description="NAME=TOOL, for a data file of a YAML task.")] = []
    sheet: str = ""
    reason: Annotated[str, Field(max_length=2000, description="For each new version of a submitted case.")] = ""
    overwrite: Annotated[bool, Field(description="Replace drafts that were edited in Golden.")] = False


@router.post("/case-imports", openapi_extra=raw_body("Cases in any format, a zip, or several files as a form."))
def import_case_files(request: ApiRequest, options: Query[ImportOptions]) -> JsonObject:
    request.member.require(Role.AUTHOR)
    if unknown := sorted(request.GET.keys() - ImportOptions.model_fields.keys()):
        raise InvalidInput(f'"{unknown[0]}" is not an option; they are {", ".join(ImportOptions.model_fields)}.')
    reading = _read(request, options)
    steps = import_cases(
        by=request.member,
        reading=reading,
        reason=storable_text(options.reason),
        overwrite=options.overwrite,
        dry_run=options.dry_run,
    )
    return _report(reading, steps)


def _read(request: ApiRequest, options: ImportOptions) -> ImportReading:
    columns, fixtures = pairs(options.column, "Question=input"), pairs(options.fixture, "orders=lookup_order")
    choices = Choices(columns, fixtures, options.sheet, project_catalogue(request.project))
    files = sent_files(request.FILES) if request.content_type == "multipart/form-data" else {"": request.body}
    reading = read_import(files, choices)
    reading.refuse_unused(choices)
    for draft in reading.drafts:
        for name, tool in draft.unconfirmed.items():
            draft.case = None
            draft.problems.append(f'say which tool "{name}" answers for; it looks like fixture={name}={tool}')
    return reading


def _outcome(step: PlannedImport, key: str) -> JsonObject:
    found: JsonObject = {"id": key, "line": step.draft.line, "result": step.fate}
    return found | {"note": step.reason} if step.reason else found


def _rejection(step: PlannedImport) -> JsonObject:
    draft = step.draft
    found: JsonObject = {"file": draft.file, "line": draft.line, "reason": step.reason}
    return found | {"row": draft.row or None, "id": draft.given_id or None, "place": draft.place}


def _report(reading: ImportReading, steps: list[PlannedImport]) -> JsonObject:
    counts = Counter(step.fate for step in steps)
    refused = [step for step in steps if step.fate in ("rejected", "conflict")]
    return {
        "created": counts["created"],
        "updated": counts["updated"],
        "unchanged": counts["unchanged"],
        "rejected": [_rejection(step) for step in refused],
        "warnings": reading.warnings,
        "cases": [_outcome(step, step.spec.id) for step in steps if step.spec],
        "columns": {column.header: column.target or None for column in reading.columns.values()},
        "fixtures": {file.name: file.tool for file in reading.data_files.values()},
    }
