"""What importing each case would do to a project."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from triage.core.batches import batched
from triage.core.cases.case import CaseSpec, Provenance
from triage.core.values import digest
from triage.formats.case_imports.reading import ImportedCase
from triage.models.cases import ENDED, Case, State
from triage.models.projects import Project

Fate: TypeAlias = Literal["created", "updated", "unchanged", "conflict", "rejected"]

BATCH = 100


@dataclass(frozen=True)
class PlannedImport:
    draft: ImportedCase
    fate: Fate
    spec: CaseSpec | None = None
    case: Case | None = None
    reason: str = ""


def content_of(spec: CaseSpec) -> str:
    return digest(spec.replace(version=None, known_failing=None).to_json())


def batches(drafts: Sequence[ImportedCase]) -> Iterator[Sequence[ImportedCase]]:
    return batched(drafts, BATCH)


def plan_import(project: Project, drafts: Sequence[ImportedCase], *, overwrite: bool = False) -> list[PlannedImport]:
    steps = []
    for batch in batches(drafts):
        cases = project.cases.filter(key__in=[draft.case.id for draft in batch if draft.case])
        by_key = {case.key: case for case in cases.select_related("latest", "in_force", "last_import")}
        steps += [_step(draft, by_key, overwrite) for draft in batch]
    return steps


def _step(draft: ImportedCase, cases: dict[str, Case], overwrite: bool) -> PlannedImport:
    if not (spec := draft.case):
        return PlannedImport(draft, "rejected", reason="\n".join(draft.problems))
    if not (case := cases.get(spec.id)):
        return PlannedImport(draft, "created", spec.replace(provenance=spec.provenance or Provenance(kind="imported")))
    spec = spec.replace(provenance=spec.provenance or case.latest.spec.provenance)
    fate, reason = _fate(case, content_of(spec), overwrite)
    return PlannedImport(draft, fate, spec, case, reason)


def _fate(case: Case, new: str, overwrite: bool) -> tuple[Fate, str]:
    """A draft changes in place, so writing over one that someone has worked on would lose that work."""
    current = content_of(case.latest.spec)
    last = case.last_import.digest if hasattr(case, "last_import") else None
    if new == current:
        return "unchanged", f"It is {case.state} here." if case.state in ENDED else ""
    if new == last:
        return "unchanged", "The file is as it was last imported. The changes made here since are kept."
    if case.retirement_id:
        return "rejected", f"{case.key} is retired. Give this one a new id."
    if case.latest.state != State.DRAFT:
        return "updated", f"Version {case.latest.number} was submitted, so this starts a new version."
    if current == last or overwrite:
        return "updated", ""
    return "conflict", f"The draft of {case.key} has been edited in Golden, and importing would overwrite those edits."
