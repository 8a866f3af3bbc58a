from django.db.models import Q, QuerySet

from triage.core.errors import Conflict
from triage.models.projects import Project
from triage.models.publishing import Progress, Publication, Repo
from triage.queries.lookup import one


def repo_of(project: Project) -> Repo | None:
    return Repo.objects.filter(project=project).first()


def required_repo(project: Project) -> Repo:
    if (repo := repo_of(project)) is None:
        raise Conflict("No repo is connected. An admin can connect one under Settings, Repo.")
    return repo


def list_publications(project: Project) -> QuerySet[Publication]:
    return Publication.objects.filter(release__project=project).select_related("release", "created_by").order_by("-id")


def get_publication(project: Project, pk: int) -> Publication:
    return one(list_publications(project), "such publication", pk=pk)


def publications_here(project: Project) -> QuerySet[Publication]:
    """Without those that went to a repo or folder other than the one that is connected now."""
    here = ~Q(status=Progress.PUBLISHED)
    if repo := repo_of(project):
        here |= Q(url=repo.url, folder=repo.destination.folder)
    return list_publications(project).filter(here)


def last_link(project: Project) -> str:
    """The newest link to a pull request. A host gives one only for a push that brings something new."""
    linked = publications_here(project).exclude(pull_request_url="").first()
    return linked.pull_request_url if linked else ""


def last_branch(project: Project) -> str:
    published = publications_here(project).filter(status=Progress.PUBLISHED).first()
    return published.branch if published else ""
