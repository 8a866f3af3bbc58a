"""Importing cases. Each arrives as a draft, by the same actions as one that is typed in."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from django.db import transaction

from triage.actions.audit import record
from triage.actions.cases import NewCase, edit_case, new_case, reason_in_bulk, store_new_cases
from triage.actions.locks import lock
from triage.actions.progress import UNWATCHED, Progress
from triage.actions.tools import import_tools
from triage.core.cases.catalogue import Catalogue, unknown_tool_warnings
from triage.core.errors import InvalidInput
from triage.core.text import counted, shorten
from triage.formats.case_imports.reading import ImportedCase, ImportReading
from triage.models.case_imports import CaseImport
from triage.models.people import Member, Role
from triage.queries.case_imports import PlannedImport, batches, plan_import
from triage.queries.tools import project_catalogue

_MARK_NOTE = "its known-failure mark is not imported, since a mark needs a review here"
_REFUSALS_KEPT = 100


@dataclass
class ImportTally:
    """How far an import is. A job keeps it, so that its report covers every attempt."""

    read: int = 0
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    refused: int = 0
    first_refusals: list[str] = field(default_factory=list)

    def add(self, step: PlannedImport) -> None:
        self.read += 1
        self.created += step.fate == "created"
        self.updated += step.fate == "updated"
        self.unchanged += step.fate == "unchanged"
        if step.fate in ("rejected", "conflict"):
            self.refused += 1
            if self.refused <= _REFUSALS_KEPT:
                place = f" ({step.draft.place})" if step.draft.place else ""
                self.first_refusals.append(f"Not imported{place}: {shorten(step.reason, 500)}")

    @property
    def in_words(self) -> str:
        refused = f", {self.refused:,} not imported" if self.refused else ""
        return f"{self.created:,} added, {self.updated:,} updated, {self.unchanged:,} already here{refused}."

    @property
    def refusals_in_words(self) -> list[str]:
        more = self.refused - len(self.first_refusals)
        return self.first_refusals + ([f"And {more:,} more could not be imported."] if more else [])


def import_cases(
    *,
    by: Member,
    reading: ImportReading,
    reason: str = "",
    overwrite: bool = False,
    dry_run: bool = False,
    progress: Progress = UNWATCHED,
) -> list[PlannedImport]:
    """Saved in batches, so that a long file does not hold others up. Importing it again finishes one cut short.

    A job that is taken up again carries on after its last batch, and gets the steps from there on.
    """
    by.require(Role.AUTHOR)
    tools = _new_tools(by, reading)
    _add_notes(reading, {**project_catalogue(by.project), **tools})
    if dry_run:
        return plan_import(by.project, reading.drafts, overwrite=overwrite)
    if tools:
        import_tools(by=by, catalogue=tools)
    reason = reason.strip() or "Imported from a file."
    tally, steps = ImportTally(**progress.checkpoint), []
    for drafts in batches(reading.drafts[tally.read :]):
        progress.report("Saving the cases", tally.read, len(reading.drafts))
        ready = _prepare(by, drafts, overwrite)
        with progress.step():
            for step in _save(by, ready, reason, overwrite):
                tally.add(step)
                steps.append(step)
            progress.keep(**vars(tally))
    return steps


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


@dataclass(frozen=True)
class _Ready:
    step: PlannedImport
    new: NewCase | None = None


def _prepare(by: Member, drafts: Sequence[ImportedCase], overwrite: bool) -> list[_Ready]:
    ready = []
    for step in plan_import(by.project, drafts, overwrite=overwrite):
        try:
            ready.append(_Ready(step, new_case(by, step.spec) if step.spec and step.fate == "created" else None))
        except InvalidInput as error:
            ready.append(_Ready(replace(step, fate="rejected", spec=None, reason=str(error))))
    return ready


def _save(by: Member, ready: list[_Ready], reason: str, overwrite: bool) -> list[PlannedImport]:
    if not any(one.step.fate in ("created", "updated") for one in ready):
        return [one.step for one in ready]
    with transaction.atomic():
        lock(by.project)
        ready = _brought_up_to_date(by, ready, overwrite)
        store_new_cases(by, [one.new for one in ready if one.new])
        steps = [replace(one.step, case=one.new.case) if one.new else one.step for one in ready]
        changed = [step for step in steps if step.fate in ("created", "updated")]
        for step in changed:
            if step.fate == "updated":
                _update(by, step, reason)
        CaseImport.objects.filter(case__in=[step.case for step in changed]).delete()
        CaseImport.objects.bulk_create(
            CaseImport(case=s.case, digest=s.digest, fields=s.fields) for s in changed if s.case
        )
        if counts := Counter[str](step.fate for step in changed):
            record(by, "cases.imported", "", **counts)
    return steps


def _brought_up_to_date(by: Member, ready: list[_Ready], overwrite: bool) -> list[_Ready]:
    """Lock the cases that are to be written, and plan again any that someone made or saved since it was planned."""
    writing = {one.step.spec.id: one for one in ready if one.step.spec and one.step.fate in ("created", "updated")}
    stored = by.project.cases.filter(key__in=writing).select_for_update(no_key=True).order_by("id")
    saved_at = dict(stored.values_list("key", "updated_at"))
    current = []
    for one in ready:
        key = one.step.spec.id if one.step.spec else ""
        seen_at = one.step.case.updated_at if one.step.case else None
        is_stale = writing.get(key) is one and saved_at.get(key) != seen_at
        current += _prepare(by, [one.step.draft], overwrite) if is_stale else [one]
    return current


def _update(by: Member, step: PlannedImport, reason: str) -> None:
    assert step.case and step.spec
    latest = step.case.latest
    why = reason_in_bulk(latest, reason)
    edit_case(by=by, case=step.case, spec=step.spec, base_version=latest.number, reason=why)
