"""Importing cases. Each arrives as a draft, by the same actions as one that is typed in."""

from collections.abc import Sequence

from django.db import transaction

from triage.actions.audit import record
from triage.actions.cases import create_case, edit_case
from triage.actions.locks import lock
from triage.actions.tools import import_tools
from triage.core.cases.catalogue import Catalogue, unknown_tool_warnings
from triage.core.text import counted
from triage.formats.case_imports.reading import ImportedCase, ImportReading
from triage.models.case_imports import CaseImport
from triage.models.cases import Case, State
from triage.models.people import Member, Role
from triage.queries.case_imports import PlannedImport, batches, plan_import
from triage.queries.tools import project_catalogue

_MARK_NOTE = "its known-failure mark is not imported, since a mark needs a review here"


def import_cases(
    *, by: Member, reading: ImportReading, reason: str = "", overwrite: bool = False, dry_run: bool = False
) -> list[PlannedImport]:
    """Saved in batches, so that a long file does not hold others up. Importing it again finishes one cut short."""
    by.require(Role.AUTHOR)
    tools = _new_tools(by, reading)
    _add_notes(reading, {**project_catalogue(by.project), **tools})
    if dry_run:
        return plan_import(by.project, reading.drafts, overwrite=overwrite)
    if tools:
        import_tools(by=by, catalogue=tools)
    reason = reason.strip() or "Imported from a file."
    return [step for batch in batches(reading.drafts) for step in _import_batch(by, batch, reason, overwrite)]


def _new_tools(by: Member, reading: ImportReading) -> Catalogue:
    """Tools that the project has stay as they are: an old release must not undo the catalogue."""
    known = project_catalogue(by.project)
    tools = {name: tool for name, tool in reading.catalogue.items() if name not in known}
    if tools:
        fate = "added to the catalogue" if by.can_review else "left out, since the catalogue takes a reviewer"
        reading.notes.append(f"the release has {counted(len(tools), 'new tool')}, {fate}")
    return tools if by.can_review else {}


def _add_notes(reading: ImportReading, catalogue: Catalogue) -> None:
    for draft in reading.drafts:
        if draft.case:
            draft.notes += unknown_tool_warnings(draft.case, catalogue)
            draft.notes += [_MARK_NOTE] if draft.case.known_failing else []


@transaction.atomic
def _import_batch(by: Member, drafts: Sequence[ImportedCase], reason: str, overwrite: bool) -> list[PlannedImport]:
    steps = plan_import(lock(by.project), drafts, overwrite=overwrite)
    steps = [_apply(by, step, reason, overwrite) if step.fate in ("created", "updated") else step for step in steps]
    if counts := {fate: n for fate in ("created", "updated") if (n := sum(step.fate == fate for step in steps))}:
        record(by, "cases.imported", "", **counts)
    return steps


def _apply(by: Member, step: PlannedImport, reason: str, overwrite: bool) -> PlannedImport:
    if step.case:  # someone may have saved it since the plan was made
        lock(step.case)
        [step] = plan_import(by.project, [step.draft], overwrite=overwrite)
    if not step.spec or step.fate not in ("created", "updated"):
        return step
    case: Case = step.case or create_case(by=by, spec=step.spec)
    if step.case:
        keeps_reason = case.latest.state == State.DRAFT
        edit_case(
            by=by, case=case, spec=step.spec, base_version=case.latest.number, reason="" if keeps_reason else reason
        )
        CaseImport.objects.filter(case=case).delete()
    CaseImport.objects.create(case=case, digest=step.digest, fields=step.fields)
    return PlannedImport(step.draft, step.fate, step.spec, case, step.reason)
