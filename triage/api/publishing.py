from django.http import Http404
from ninja import Query, Router, Status

from triage.actions.publishing import publish_release, remove_repo, save_repo
from triage.api.base import ApiRequest, Body, Paging
from triage.core.connections.git_remotes import Destination
from triage.core.values import JsonObject
from triage.models.publishing import Publication
from triage.queries.publishing import get_publication, publications_here, repo_of
from triage.queries.releases import get_release

router = Router(tags=["releases"])


class RepoBody(Body):
    url: str
    branch: str | None = None
    base: str | None = None
    folder: str | None = None
    pull_requests: str | None = None
    api_url: str | None = None
    automatic: bool | None = None
    username: str = ""
    secret: str | None = None
    host_keys: str | None = None
    api_token: str | None = None


@router.get("/repo")
def repo(request: ApiRequest) -> JsonObject:
    if (found := repo_of(request.project)) is None:
        raise Http404("No repo is connected.")
    for_admins = {
        "has_secret": "secret" in found.secret_names,
        "has_api_token": "api_token" in found.secret_names,
        "host_keys": found.host_keys,
    }
    return {"url": found.url, **found.destination.model_dump()} | (for_admins if request.member.is_admin else {})


@router.put("/repo")
def set_repo(request: ApiRequest, body: RepoBody) -> JsonObject:
    """`secret` is a token or a private key. Left out, the stored one is kept; "" removes it. So too `api_token`."""
    places = set(Destination.model_fields)
    destination = Destination.from_json(body.model_dump(include=places))
    save_repo(by=request.member, destination=destination, **body.model_dump(exclude=places))
    return repo(request)


@router.delete("/repo")
def delete_repo(request: ApiRequest) -> JsonObject:
    remove_repo(by=request.member)
    return {}


def _publication_json(publication: Publication) -> JsonObject:
    names = ("status", "url", "branch", "folder", "commit", "note", "created_at", "finished_at")
    about_the_pull_request = ("pull_request_url", "pull_request_number", "pull_request_note")
    data: JsonObject = {"id": publication.pk, "release": publication.release.name}
    for name in (*names, *about_the_pull_request):
        data[name] = getattr(publication, name)
    return data


@router.post("/releases/{name}/publications", response={202: JsonObject})
def publish(request: ApiRequest, name: str) -> Status[JsonObject]:
    """A worker pushes the release. Post again to retry."""
    release = get_release(request.project, name)
    return Status(202, _publication_json(publish_release(by=request.member, release=release)))


@router.get("/releases/{name}/publications")
def publications(request: ApiRequest, name: str, paging: Query[Paging]) -> JsonObject:
    """Those that went to another repo or folder are left out."""
    found = publications_here(request.project).filter(release=get_release(request.project, name))
    return paging.of(found, _publication_json)


@router.get("/publications/{pk}")
def publication(request: ApiRequest, pk: int) -> JsonObject:
    """`status` is `queued`, `published` or `failed`; `note` says why it failed."""
    return _publication_json(get_publication(request.project, pk))
