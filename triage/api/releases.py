from django.http import HttpResponse
from ninja import Query, Router

from triage.actions.releases import make_release
from triage.api.base import ApiRequest, Paging
from triage.core.values import JsonObject
from triage.models.releases import Release
from triage.queries.release_changes import changes_between, preview_release, release_to_compare
from triage.queries.releases import get_release, list_releases, release_text, release_texts, standing

router = Router(tags=["releases"])


def _release_json(release: Release) -> JsonObject:
    return {
        "name": release.name,
        "hash": release.hash,
        "cases": release.case_count,
        "created_at": release.created_at,
        "withdrawn_at": release.withdrawn_at,
    }


@router.post("/releases")
def make(request: ApiRequest) -> JsonObject:
    """If nothing changed, the answer is the last release, with `created` false."""
    release, created = make_release(by=request.member)
    return _release_json(release) | {"created": created}


@router.get("/releases")
def releases(request: ApiRequest, paging: Query[Paging]) -> JsonObject:
    return paging.of(list_releases(request.project), _release_json)


@router.get("/release-preview")
def preview(request: ApiRequest) -> JsonObject:
    """What a release made now would change, and what is held back."""
    return preview_release(request.member).to_json()


@router.get("/releases/{name}/changes")
def changes(request: ApiRequest, name: str, since: str = "") -> JsonObject:
    """Against the release that `since` names, or else the one before."""
    found = get_release(request.project, name)
    return changes_between(release_to_compare(found, since), found).to_json()


@router.get("/releases/{name}.jsonl")
def cases_file(request: ApiRequest, name: str) -> HttpResponse:
    release = get_release(request.project, name)
    text = release_text(release, f"{release.name}.jsonl")
    return HttpResponse(text, content_type="application/jsonl; charset=utf-8")


@router.get("/releases/{name}")
def release(request: ApiRequest, name: str) -> JsonObject:
    """A release with the text of all its files. `latest` names the newest."""
    found = standing(get_release(request.project, name))
    return _release_json(found) | {"files": release_texts(found)}
