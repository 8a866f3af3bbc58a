"""What importing each case would do to a project."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from triage.core.batches import batched
from triage.core.cases.case import CaseSpec, Provenance
from triage.core.errors import InvalidInput
from triage.core.values import digest
from triage.formats.case_files.csv_export import FIELDS
from triage.formats.case_imports.reading import ImportedCase
from triage.formats.case_imports.updating import Update, field_digests, update_from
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
    #: What the file gave, whole and field by field, for the next import to compare with.
    digest: str = ""
    fields: dict[str, str] | None = None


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
    if case := cases.get(spec.id):
        return _again(draft, spec, case, overwrite)
    spec = spec.replace(provenance=spec.provenance or Provenance(kind="imported"))
    return PlannedImport(draft, "created", spec, digest=content_of(spec), fields=field_digests(spec))


def _again(draft: ImportedCase, theirs: CaseSpec, case: Case, overwrite: bool) -> PlannedImport:
    """A draft changes in place, so writing over a field that someone has worked on would lose that work."""
    ours = case.latest.spec
    theirs = theirs.replace(provenance=theirs.provenance or ours.provenance)
    last = case.last_import if hasattr(case, "last_import") else None
    step = PlannedImport(draft, "unchanged", theirs, case, digest=content_of(theirs))
    if step.digest == content_of(ours):
        return replace(step, reason=f"It is {case.state} here." if case.state in ENDED else "")
    if last and step.digest == last.digest:
        return replace(step, reason="The file is as it was last imported. The changes made here since are kept.")

    known = last.fields if last else None
    if last and known is None and last.digest == content_of(ours):
        known = field_digests(ours)
    update = update_from(draft, theirs, ours, known, overwrite=overwrite)
    try:
        spec = CaseSpec.from_json(update.data)
    except InvalidInput as error:
        return replace(step, fate="rejected", reason=f"Together with what {case.key} has in Golden: {error}")
    said = _changes_in_words(update)
    if content_of(spec) == content_of(ours):
        return replace(step, spec=ours, reason=said)
    earlier = {name: value for name, value in (known or {}).items() if name not in update.removed}
    step = replace(step, spec=spec, fields=earlier | field_digests(theirs))
    if case.retirement_id:
        return replace(step, fate="rejected", reason=f"{case.key} is retired. Give this one a new id.")
    if spec.house_rule != case.house_rule:
        reason = f"{case.key} cannot change between a case and a house rule. Give this one a new id."
        return replace(step, fate="rejected", reason=reason)
    if case.latest.state != State.DRAFT:
        said = f"Version {case.latest.number} was submitted, so this starts a new version. {said}"
    elif update.overwritten and not overwrite:
        reason = f"The draft of {case.key} has been edited in Golden, and importing would overwrite those edits"
        return replace(step, fate="conflict", reason=f"{reason}: {_in_words(update.overwritten)}.")
    return replace(step, fate="updated", reason=said.strip())


def _changes_in_words(update: Update) -> str:
    sentences = []
    if update.removed:
        sentences.append(f"Removed, since the file has none: {_in_words(update.removed)}.")
    if update.kept:
        sentences.append(f"Kept as in Golden: {_in_words(update.kept)}.")
    return " ".join(sentences)


def _in_words(fields: list[str]) -> str:
    labels = []
    for name in fields:
        key = "metadata" if name.startswith("metadata.") else name.rpartition(".")[2]
        labels.append(FIELDS[key].label.removesuffix(", as JSON"))
    return "; ".join(dict.fromkeys(labels))
