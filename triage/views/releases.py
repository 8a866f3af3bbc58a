import io
import zipfile

from django.db.models import OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.operations import is_large
from triage.actions.releases import make_release, release_in_words
from triage.models.operations import OperationKind
from triage.models.people import Role
from triage.queries.cases import cases_in_force, names_of
from triage.queries.publishing import publications_here, repo_of
from triage.queries.release_changes import changes_between, preview_release, release_to_compare
from triage.queries.release_summaries import preview_summary, summary_between
from triage.queries.releases import (
    get_release,
    list_releases,
    manifest_of,
    release_text,
    release_texts,
    standing,
    standing_releases,
)
from triage.views.base import POST, Request, done, download, page_of, route, server_url
from triage.views.operations import hand_over
from triage.views.publishing import publishing_context


def releases(request: Request) -> HttpResponse:
    newest = publications_here(request.project).filter(release=OuterRef("pk")).values("status")[:1]
    page = page_of(request, list_releases(request.project).annotate(publishing=Subquery(newest)))
    return render(request, "releases/list.html", {"page": page, "repo": repo_of(request.project)})


def release_preview(request: Request) -> HttpResponse:
    preview = (preview_release if "all" in request.GET else preview_summary)(request.member)
    return render(request, "releases/_preview.html", {"preview": preview})


def release_changes(request: Request, name: str) -> HttpResponse:
    found = get_release(request.project, name)
    since = release_to_compare(found, request.GET.get("since", ""))
    context = {
        "release": found,
        "comparison": (changes_between if "all" in request.GET else summary_between)(since, found),
        "others": standing_releases(request.project).exclude(pk=found.pk),
    }
    return render(request, "releases/changes.html", context)


def release_make(request: Request) -> HttpResponse:
    if is_large(OperationKind.RELEASE, cases_in_force(request.project).count()):
        return hand_over(request, OperationKind.RELEASE, {})
    made, is_new = make_release(by=request.member)
    return done(request, made.get_absolute_url(), release_in_words(made, is_new))


def release(request: Request, name: str) -> HttpResponse:
    found = get_release(request.project, name)
    if found.withdrawn_at:
        return render(request, "releases/withdrawn.html", {"release": found})
    manifest = manifest_of(found)
    entries = [*manifest["cases"], *(entry | {"retired": True} for entry in manifest["retired"])]
    page = page_of(request, entries)
    names = names_of(request.project, [entry["id"] for entry in page.rows])
    context = {
        **publishing_context(request, found),
        "manifest": manifest,
        "page": page,
        "entries": [entry | {"name": names[entry["id"]]} for entry in page.rows],
        "files": found.files.values_list("name", flat=True),
        "server": server_url(request),
    }
    return render(request, "releases/detail.html", context)


def release_file(request: Request, name: str, file: str) -> HttpResponse:
    return download(file, release_text(get_release(request.project, name), file))


def release_zip(request: Request, name: str) -> HttpResponse:
    found, archive = standing(get_release(request.project, name)), io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
        for file, text in release_texts(found).items():
            files.writestr(file, text)
    return download(f"{request.project.slug}-{found.name}.zip", archive.getvalue(), "application/zip")


urlpatterns = [
    route("releases/", releases),
    route("releases/make/", release_make, Role.AUTHOR, POST),
    route("releases/preview/", release_preview),
    route("releases/<name>/", release),
    route("releases/<name>/changes/", release_changes),
    route("releases/<name>/all.zip", release_zip),
    route("releases/<name>/files/<file>", release_file),
]
