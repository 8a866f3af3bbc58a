"""The repo's settings, and publishing a release to it."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.publishing import publish_release, remove_repo, save_repo
from triage.forms.publishing import RepoForm
from triage.models.people import Role
from triage.models.releases import Release
from triage.queries.publishing import publications_here, repo_of
from triage.queries.releases import get_release
from triage.views.base import POST, Request, done, route
from triage.views.editing import edits


def repo(request: Request) -> HttpResponse:
    found = repo_of(request.project)
    context = {
        "repo": found,
        "form": RepoForm.showing(found) if request.member.is_admin else None,
        "publications": publications_here(request.project)[:5],
    }
    return render(request, "publishing/repo.html", context)


@edits(lambda request: RepoForm.showing(repo_of(request.project)))
def repo_save(request: Request) -> HttpResponse:
    save_repo(by=request.member, **RepoForm(request.POST).arguments())
    return done(request, request.project.url("repo"), "Saved. Publish a release from its page.")


def repo_remove(request: Request) -> HttpResponse:
    remove_repo(by=request.member)
    return done(request, request.project.url("repo"), "Disconnected. What was published stays in the repo.")


def publishing_context(request: Request, release: Release) -> dict[str, Any]:
    found = repo_of(request.project)
    return {
        "release": release,
        "repo": found,
        "branch": found.destination.branch_for(release.name) if found else "",
        "publication": publications_here(request.project).filter(release=release).first(),
    }


def release_publish(request: Request, name: str) -> HttpResponse:
    release = get_release(request.project, name)
    publish_release(by=request.member, release=release)
    return done(request, release.get_absolute_url())


def release_publishing(request: Request, name: str) -> HttpResponse:
    """The panel on a release's page, which asks again while a push is under way."""
    return render(request, "publishing/_panel.html", publishing_context(request, get_release(request.project, name)))


urlpatterns = [
    route("settings/repo/", repo),
    route("settings/repo/save/", repo_save, Role.ADMIN, POST),
    route("settings/repo/remove/", repo_remove, Role.ADMIN, POST),
    route("releases/<name>/publish/", release_publish, Role.AUTHOR, POST),
    route("releases/<name>/publishing/", release_publishing),
]
