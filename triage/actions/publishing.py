"""Connecting a git remote, and asking a worker to publish a release to it."""

import re

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.jobs import Lease, enqueue, hold
from triage.actions.locks import lock
from triage.core.connections.git_remotes import Destination, read_remote
from triage.core.errors import InvalidInput
from triage.core.values import JsonObject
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
    api_token: str | None = None,
) -> Repo:
    """A `secret` of None keeps the stored one with its user name, and "" removes both. So too for the next two."""
    by.require(Role.ADMIN)
    repo, url = repo_of(lock(by.project)) or Repo(project=by.project), url.strip()
    transport, moved = read_remote(url).transport, url != repo.url
    kept = _kept_secrets(repo, secret, api_token)
    rerouted = moved or destination.api_url != Destination.from_json(repo.options).api_url
    if (kept and rerouted) or (secret is None and username):
        raise InvalidInput(
            "The address or user name changed, so enter the token or key with it, or remove the stored one. "
            "A stored secret is never sent anywhere new."
        )
    repo.url, repo.options = url, destination.to_json()
    secrets = kept | _credentials(transport, username.strip(), (secret or "").replace("\r\n", "\n").strip())
    secrets |= _api_token((api_token or "").strip())
    if transport == "ssh" and "secret" not in secrets:
        raise InvalidInput("An SSH address needs a private key. Golden never uses the server's own.")
    repo.keep_secrets(secrets)
    if host_keys is not None or moved:
        repo.host_keys = (host_keys or "").replace("\r\n", "\n").strip() if transport == "ssh" else ""
    repo.save()
    secret_changed = secret is not None or api_token is not None
    record(by, "repo.set", url, secret_changed=secret_changed, **destination.model_dump())
    return repo


def _kept_secrets(repo: Repo, secret: str | None, api_token: str | None) -> dict[str, str]:
    """Those that are stored, and that nothing given replaces or removes."""
    given = {"username": secret, "secret": secret, "api_token": api_token}
    names = [name for name in repo.secret_names if given[name] is None]
    if not names:
        return {}
    stored = repo.open_secrets()
    return {name: stored[name] for name in names}


def _api_token(token: str) -> dict[str, str]:
    if not (token.isascii() and token.isprintable()):
        raise InvalidInput("The token for pull requests holds a character that it cannot have. Copy it again.")
    return {"api_token": token} if token else {}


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


def publish_if_automatic(*, by: Member, release: Release) -> None:
    repo = repo_of(by.project)
    if repo and repo.destination.automatic:
        publish_release(by=by, release=release)


@transaction.atomic
def note_published(lease: Lease, publication: Publication, repo: Repo, host_keys: str) -> None:
    """`publication` holds where it went."""
    hold(lease)
    publication.status, publication.finished_at = Progress.PUBLISHED, timezone.now()
    publication.save()
    Repo.objects.filter(pk=repo.pk, url=repo.url, host_keys="").update(host_keys=host_keys.strip())
    release = publication.release
    facts: JsonObject = {"branch": publication.branch, "commit": publication.commit}
    if publication.pull_request_number:
        facts["pull_request"] = publication.pull_request_number
    record(release.project, "release.published", release.name, **facts)


@transaction.atomic
def note_failure(lease: Lease, cause: str) -> None:
    hold(lease)
    if publication := Publication.objects.filter(pk=lease.subject, status=Progress.QUEUED).first():
        publication.status, publication.note, publication.finished_at = Progress.FAILED, cause, timezone.now()
        publication.save()
        record(publication.release.project, "release.not_published", publication.release.name)
