"""Making a release. Its files are worked out with no transaction open, and then it is saved whole."""

from django.db import transaction

from triage.actions.audit import record
from triage.actions.locks import lock
from triage.actions.prepared_rows import PreparedRows, still_exist
from triage.actions.progress import UNWATCHED, Progress
from triage.actions.publishing import publish_if_automatic
from triage.core.errors import Conflict
from triage.formats.release_files.contents import release_files, release_hash
from triage.models.cases import Case
from triage.models.people import Member, Role
from triage.models.releases import Release, ReleaseFile
from triage.queries.releases import approved_cases, contents_of, get_release, is_held_by, list_releases


def make_release(*, by: Member, progress: Progress = UNWATCHED) -> tuple[Release, bool]:
    """The release of the cases in force, and whether it is new: if nothing changed, it is the last one.

    It holds the set as it was at one moment. What is approved while its files are written goes in the next.
    """
    by.require(Role.AUTHOR)
    if name := progress.checkpoint.get("release"):
        return get_release(by.project, name), True
    # A try fails only when someone else's work got through, so it needs no limit.
    while True:
        if made := _try_release(by, progress):
            return made


def release_in_words(release: Release, is_new: bool) -> str:
    return f"{release.name} is released." if is_new else f"Nothing has changed since {release.name}, so it stands."


def _try_release(by: Member, progress: Progress) -> tuple[Release, bool] | None:
    """None if another release or a purge came first."""
    project = by.project
    project.refresh_from_db()
    progress.report("Reading the cases")
    # The last release is read first, so that this one cannot hold an older set under a later number.
    last, cases = list_releases(project).first(), approved_cases(project)
    contents = contents_of(project, progress.counting("Reading the cases", cases))
    if not contents.cases:
        raise Conflict("No case is approved yet, so there is nothing to release.")

    progress.report("Writing the files")
    release = Release(project=project, number=last.number + 1 if last else 1, created_by=by.user)
    files = release_files(release.name, contents)
    if last and is_held_by(last, release.name, files):
        return last, False
    release.hash, release.case_count = release_hash(files[f"{release.name}.jsonl"]), len(contents.cases)
    link = Release.versions.through
    in_force = [link(version_id=case.in_force_id) for case in cases if not case.retirement_id]
    versions = PreparedRows(link, in_force, "release_id")

    with progress.step(), transaction.atomic():
        if list_releases(lock(project)).first() != last or not still_exist(Case, [case.pk for case in cases]):
            return None
        release.save()
        versions.insert(release.pk)
        ReleaseFile.objects.bulk_create(ReleaseFile(release=release, name=n, text=text) for n, text in files.items())
        record(by, "release.made", release.name, hash=release.hash, cases=release.case_count)
        publish_if_automatic(by=by, release=release)
        progress.keep(release=release.name)
    return release, True
