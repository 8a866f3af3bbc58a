"""Doing what a screen found too large for its request, by the same actions that the request would have called."""

import base64
from collections.abc import Callable, Sequence
from typing import NamedTuple

from django.http import Http404

from triage.actions.bulk import Pick, act_on_cases, in_words
from triage.actions.case_imports import ImportTally, import_cases
from triage.actions.jobs import Lease
from triage.actions.operations import JobProgress, asked_of, asker_of, end_operation, expire_operations
from triage.actions.progress import Progress
from triage.actions.releases import make_release, release_in_words
from triage.actions.run_requests import RunRequest, start_runs, where_to_watch
from triage.core.errors import Conflict
from triage.core.values import JsonObject
from triage.formats.case_imports.files import read_import
from triage.formats.case_imports.reading import Choices
from triage.jobs.leases import check_stopping
from triage.jobs.registry import every, job
from triage.models.operations import Operation, OperationKind, OperationStatus
from triage.models.people import Member
from triage.queries.tools import project_catalogue

_MOST_NOTES = 100

every(600)(expire_operations)


class Ending(NamedTuple):
    message: str
    url: str
    notes: Sequence[str] = ()


def _import(by: Member, asked: JsonObject, progress: Progress) -> Ending:
    progress.report("Reading the files")
    files = {name: base64.b64decode(text) for name, text in asked["files"].items()}
    choices = Choices(asked["columns"], asked["fixtures"], asked["sheet"], project_catalogue(by.project))
    reading = read_import(files, choices)
    if any(draft.unconfirmed for draft in reading.drafts):
        raise Conflict("The project's tools have changed since the preview. Import the files again.")
    import_cases(by=by, reading=reading, reason=asked["reason"], overwrite=asked["overwrite"], progress=progress)
    tally = ImportTally(**progress.checkpoint)
    notes = [*tally.refusals_in_words, *reading.warnings[:_MOST_NOTES]]
    return Ending(tally.in_words, by.project.url("cases") + "?state=draft", notes)


def _bulk(by: Member, asked: JsonObject, progress: Progress) -> Ending:
    picks = [Pick(*pick) for pick in asked["picks"]]
    outcome = act_on_cases(by=by, picks=picks, progress=progress, **asked["how"])
    message, refusals = in_words(outcome, asked["verb"], asked["note"], _MOST_NOTES)
    return Ending(message, asked["url"], refusals)


def _release(by: Member, asked: JsonObject, progress: Progress) -> Ending:
    release, is_new = make_release(by=by, progress=progress)
    return Ending(release_in_words(release, is_new), release.get_absolute_url())


def _run(by: Member, asked: JsonObject, progress: Progress) -> Ending:
    runs = start_runs(by=by, asked=RunRequest(**asked), progress=progress)
    return Ending("The run was started." if len(runs) == 1 else "The runs were started.", where_to_watch(runs))


_WORK: dict[str, Callable[[Member, JsonObject, Progress], Ending]] = {
    OperationKind.IMPORT: _import,
    OperationKind.BULK: _bulk,
    OperationKind.RELEASE: _release,
    OperationKind.RUN: _run,
}


def _give_up(lease: Lease, cause: str) -> None:
    lines = cause.splitlines() or [""]
    notes = lines[1 : _MOST_NOTES + 1]
    if Operation.objects.filter(pk=lease.subject).exclude(checkpoint={}).exists():
        notes.append("What was saved before it stopped is kept.")
    end_operation(lease, OperationStatus.FAILED, lines[0], notes=notes)


@job(give_up=_give_up)
def do_operation(lease: Lease) -> None:
    operation = Operation.objects.select_related("project").filter(pk=lease.subject).first()
    if operation is None or not operation.is_active:
        return
    progress = JobProgress(lease, operation, check_stopping)
    try:
        ending = _WORK[operation.kind](asker_of(operation), asked_of(operation), progress)
    except Http404 as gone:  # such as a suite that was deleted while this waited
        raise Conflict(str(gone)) from None
    end_operation(lease, OperationStatus.FINISHED, *ending)
