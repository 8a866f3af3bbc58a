from django.db import transaction

from triage.actions.audit import record
from triage.actions.locks import lock
from triage.actions.publishing import publish_if_automatic
from triage.core.errors import Conflict
from triage.formats.release_files.contents import release_files, release_hash
from triage.models.people import Member, Role
from triage.models.releases import Release, ReleaseFile
from triage.queries.cases import cases_in_force
from triage.queries.releases import is_held_by, list_releases, next_contents


@transaction.atomic
def make_release(*, by: Member) -> tuple[Release, bool]:
    """The release of the cases in force, and whether it is new: if nothing changed, it is the last one."""
    by.require(Role.AUTHOR)
    project = lock(by.project)
    # No approval may land between reading the cases and reading who approved them.
    list(project.cases.select_for_update(no_key=True).order_by("id").values_list("id"))
    contents, last = next_contents(project), list_releases(project).first()
    if not contents.cases:
        raise Conflict("No case is approved yet, so there is nothing to release.")
    release = Release(project=project, number=last.number + 1 if last else 1, created_by=by.user)
    files = release_files(release.name, contents)
    if last and is_held_by(last, release.name, files):
        return last, False
    release.hash, release.case_count = release_hash(files[f"{release.name}.jsonl"]), len(contents.cases)
    release.save()
    release.versions.set(cases_in_force(project).values_list("in_force", flat=True))
    ReleaseFile.objects.bulk_create(ReleaseFile(release=release, name=name, text=text) for name, text in files.items())
    record(by, "release.made", release.name, hash=release.hash, cases=release.case_count)
    publish_if_automatic(by=by, release=release)
    return release, True
