"""Pushing a release to the project's git remote, and opening its pull request.

Safe to repeat: what is there already makes no commit, and a pull request that is open is found.
"""

import re
from email.utils import parseaddr

from django.conf import settings

from triage.actions.jobs import Lease, hold
from triage.actions.publishing import note_failure, note_published
from triage.clients.code_hosts import CodeHost, code_host
from triage.clients.git import Access
from triage.clients.git_folder import GitFolder, git_folder
from triage.clients.web_api import ApiFailed
from triage.core.connections.code_hosts import hosted_repo
from triage.core.connections.git_remotes import pull_request_url
from triage.core.errors import Conflict, Refusal
from triage.formats.release_files.changes import ReleaseDiff
from triage.formats.release_files.commits import release_commits, release_subject
from triage.formats.release_files.contents import README, manifest_name
from triage.formats.release_files.pull_requests import pull_request_text, renewed
from triage.formats.release_files.readme import SIGNATURE
from triage.jobs.registry import job
from triage.models.publishing import Progress, Publication, Repo
from triage.models.releases import Release
from triage.queries.publishing import last_branch, last_link, publications_here, required_repo
from triage.queries.release_changes import changes_between, earlier_releases
from triage.queries.releases import release_texts, standing

_RELEASED = re.compile(r"v(\d{1,9})(\.jsonl|\.manifest\.json)")


@job(give_up=note_failure, attempts=3)
def push_release(lease: Lease) -> None:
    if (publication := Publication.objects.filter(pk=lease.subject, status=Progress.QUEUED).first()) is None:
        return
    release = standing(publication.release)
    repo = required_repo(release.project)
    secrets, destination = repo.open_secrets(), repo.destination
    access = Access(repo.url, secrets.get("username", ""), secrets.get("secret", ""), repo.host_keys, repo.timeout)
    branch, email = destination.branch_for(release.name), parseaddr(settings.DEFAULT_FROM_EMAIL)[1]
    with git_folder(access, destination.folder, branch, email) as folder:
        folder.fetch(destination.base, last_branch(release.project))
        stacked = _start_from_unmerged(folder, release)
        publication.note = f"{stacked} {_commit(folder, release, publication.created_by.username)}".strip()
        # Fetching takes time, and what a purge withdrew meanwhile must not leave.
        hold(lease)
        standing(Release.objects.get(pk=release.pk))
        publication.pull_request_url = pull_request_url(repo.url, branch, folder.base, folder.push())
        publication.branch, publication.folder, publication.commit = branch, folder.path, folder.tip
        publication.url = repo.url
        _propose(publication, repo, folder)
        note_published(lease, publication, repo, folder.git.host_keys)


def _propose(publication: Publication, repo: Repo, folder: GitFolder) -> None:
    """Open the pull request, or note why not. The branch is pushed, so nothing here fails the publication."""
    link = publication.pull_request_url or last_link(repo.project)
    hosted = hosted_repo(repo.url, repo.destination, link)
    if hosted is None or folder.base in ("", folder.branch):
        return
    if not repo.api_token:
        publication.pull_request_note = "It needs a token for pull requests, under Settings, Repo."
        return
    with code_host(hosted, repo.api_token) as host:
        try:
            if changes := _changes_for_base(folder, publication.release):
                _open_or_renew(host, publication, folder.base, changes)
            else:
                publication.pull_request_url = ""
                publication.note += f" {folder.base} has this release already, so it needs no pull request."
        except ApiFailed as failure:
            publication.pull_request_note = host.explain(failure)
        except Refusal as refusal:
            publication.pull_request_note = str(refusal)


def _changes_for_base(folder: GitFolder, release: Release) -> ReleaseDiff | None:
    """What merging would change, with any release that the branch builds on. None if that is nothing."""
    folder.start_from(folder.base)
    there, files = folder.entries(), release_texts(release)
    del files[README]
    if all(name in there and folder.read(name).replace("\r\n", "\n") == text for name, text in files.items()):
        return None
    return _changes_since(there, release)


def _open_or_renew(host: CodeHost, publication: Publication, base: str, changes: ReleaseDiff) -> None:
    branch, publisher = publication.branch, publication.created_by.username
    found = host.find(branch, base)
    opened = found or host.open(branch, base, release_subject(changes), pull_request_text(changes, publisher))
    publication.pull_request_url, publication.pull_request_number = opened.url, opened.number
    if found:
        title, text = renewed(found.title, found.text, changes, publisher)
        if (title, text) != (found.title, found.text):
            host.rewrite(found.number, title, text)


def _changes_since(there: dict[str, str], release: Release) -> ReleaseDiff:
    """What changes for a folder with these entries, which may have missed some releases."""
    since = next((one for one in earlier_releases(release) if manifest_name(one.name) in there), None)
    return changes_between(since, release)


def _start_from_unmerged(folder: GitFolder, release: Release) -> str:
    """Build a new branch on that of the newest release that waits to be merged, and say so.

    Two branches from the base would conflict, and the second would call every case new, hiding what it loosened.
    """
    if folder.branch in folder.branches:
        return ""
    merged = _releases_in(folder.entries())
    published = publications_here(release.project).filter(status=Progress.PUBLISHED, branch__in=folder.branches)
    waiting = published.filter(release__number__gt=max(merged, default=0)).exclude(branch=folder.base)
    if (newest := waiting.order_by("-release__number", "-id").first()) is None:
        return ""
    folder.start_from(newest.branch)
    brought = _releases_in(folder.entries()) - merged
    # What a purge withdrew must not be carried on to another branch.
    if not brought or release.project.releases.filter(number__in=brought).exclude(withdrawn_at=None).exists():
        folder.start_from(folder.base)
        return ""
    return f"{newest.branch} is not merged yet, so this branch builds on it. Merging this one brings both."


def _releases_in(there: dict[str, str]) -> set[int]:
    return {int(match[1]) for name in there if (match := _RELEASED.fullmatch(name))}


def _commit(folder: GitFolder, release: Release, publisher: str) -> str:
    """Commit the release, and say what was left as it was."""
    files, there, start, notes = release_texts(release), folder.entries(), folder.tip, []
    standing(Release.objects.get(pk=release.pk))
    _refuse_to_bury(folder, release, files, there)
    if README in there and (not there[README].startswith("100") or SIGNATURE not in folder.read(README)):
        del files[README]
        notes.append(f"{README} there is not Golden's, so it was left as it is.")
    for commit in release_commits(files, _changes_since(there, release), publisher):
        folder.commit(commit.files, commit.message)
    return " ".join(notes if folder.tip != start else ["These files were there already, so no commit was made."])


def _refuse_to_bury(folder: GitFolder, release: Release, files: dict[str, str], there: dict[str, str]) -> None:
    """Neither write over someone else's files, nor write where a later release would be run instead."""
    newest = max(_releases_in(there), default=0)
    if newest > release.number:
        raise Conflict(
            f"{folder.path} holds v{newest}, which CI would run in place of {release.name}. "
            "Publish a newer release, or choose another folder."
        )
    plain = [name for name in files if name != README and there.get(name, "").startswith("100")]
    differing = [name for name in plain if folder.read(name).replace("\r\n", "\n") != files[name]]
    # Under this release's own manifest, a file that differs was edited by hand, and is put right.
    if differing and (manifest_name(release.name) in differing or manifest_name(release.name) not in plain):
        raise Conflict(
            f"{folder.path}/{differing[0]} is there already, and is not from this release. "
            "Move it away, or choose another folder."
        )
