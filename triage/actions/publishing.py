"""Connecting a git remote, and asking a worker to publish a release to it."""

import re

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.jobs import Lease, enqueue, hold
from triage.actions.locks import lock
from triage.core.connections.git_remotes import Destination, read_remote
from triage.core.errors import InvalidInput
from triage.models.people import Member, Role
from triage.models.publishing import Progress, Publication, Repo
from triage.models.releases import Release
from triage.queries.publishing import repo_of, required_repo
from triage.queries.releases import standing

_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----\n[ -~\n]+\n-----END [A-Z ]*PRIVATE KEY-----")


@transaction.atomic
def save_repo(
    *,
    by: Member,
    url: str,
    destination: Destination,
    username: str = "",
    secret: str | None = None,
    host_keys: str | None = None,
) -> Repo:
    """A `secret` of None keeps the stored one with its user name, and "" removes both. So too for `host_keys`."""
    by.require(Role.ADMIN)
    repo, url = repo_of(lock(by.project)) or Repo(project=by.project), url.strip()
    transport, moved = read_remote(url).transport, url != repo.url
    if secret is None and (username or (repo.sealed_secrets and moved)):
        raise InvalidInput(
            "The address or user name changed, so enter the token or key with it, or remove the stored one. "
            "A stored secret is never sent anywhere new."
        )
    repo.url, repo.options = url, destination.to_json()
    if secret is not None:
        repo.keep_secrets(_credentials(transport, username.strip(), secret.replace("\r\n", "\n").strip()))
    if transport == "ssh" and not repo.sealed_secrets:
        raise InvalidInput("An SSH address needs a private key. Golden never uses the server's own.")
    if host_keys is not None or moved:
        repo.host_keys = (host_keys or "").replace("\r\n", "\n").strip() if transport == "ssh" else ""
    repo.save()
    record(by, "repo.set", url, secret_changed=secret is not None, **destination.model_dump())
    return repo


def _credentials(transport: str, username: str, secret: str) -> dict[str, str]:
    if not secret:
        return {}
    if transport == "file":
        raise InvalidInput("A path on this server takes no token or key. Leave that field empty.")
    if transport == "ssh" and not _PRIVATE_KEY.fullmatch(secret):
        raise InvalidInput("An SSH address needs a whole private key, from its BEGIN line to its END line.")
    if transport == "http" and (":" in username or not (username + secret).isprintable()):
        raise InvalidInput("The user name or token holds a character that it cannot have. Copy it again.")
    return {"username": username, "secret": secret}


@transaction.atomic
def remove_repo(*, by: Member) -> None:
    by.require(Role.ADMIN)
    if repo := repo_of(lock(by.project)):
        record(by, "repo.removed", repo.url)
        repo.delete()


@transaction.atomic
def publish_release(*, by: Member, release: Release) -> Publication:
    """If it is on its way already, that is the answer."""
    by.require(Role.AUTHOR)
    required_repo(lock(by.project))
    if waiting := standing(lock(release)).publications.filter(status=Progress.QUEUED).first():
        return waiting
    publication = Publication.objects.create(release=release, created_by=by.user)
    enqueue("push_release", publication.pk, lane=f"repo-{by.project.pk}")
    record(by, "release.publishing", release.name, publication=publication.pk)
    return publication


@transaction.atomic
def note_published(lease: Lease, publication: Publication, repo: Repo, host_keys: str) -> None:
    """`publication` holds where it went."""
    hold(lease)
    publication.status, publication.finished_at = Progress.PUBLISHED, timezone.now()
    publication.save()
    Repo.objects.filter(pk=repo.pk, url=repo.url, host_keys="").update(host_keys=host_keys.strip())
    release = publication.release
    record(release.project, "release.published", release.name, branch=publication.branch, commit=publication.commit)


@transaction.atomic
def note_failure(lease: Lease, cause: str) -> None:
    hold(lease)
    if publication := Publication.objects.filter(pk=lease.subject, status=Progress.QUEUED).first():
        publication.status, publication.note, publication.finished_at = Progress.FAILED, cause, timezone.now()
        publication.save()
        record(publication.release.project, "release.not_published", publication.release.name)
