import re

from django.db import transaction

from triage.actions.audit import record
from triage.actions.locks import lock
from triage.core.cases.case import WEIGHTS
from triage.core.errors import Forbidden, InvalidInput
from triage.core.naming import first_free, suggest_id
from triage.models.people import Member, Role, User
from triage.models.projects import Project, TeamSize
from triage.queries.people import memberships_of


def new_project(*, slug: str, name: str, team_size: str = TeamSize.TEAM) -> Project:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,50}", slug):
        raise InvalidInput(f'"{slug}" is not a project slug: use up to 50 letters, digits, "-" and "_"')
    project = Project.objects.create(slug=slug, name=name, team_size=team_size)
    record(project, "project.created", slug, team_size=team_size)
    return project


@transaction.atomic
def create_project(*, user: User, name: str, team_size: str) -> Member:
    """Make a project with `user` as its admin. It asks for no role, since the first admin has none yet."""
    slug = first_free(suggest_id(name, "project"), set(Project.objects.values_list("slug", flat=True)))
    project = new_project(slug=slug, name=name, team_size=team_size)
    member = Member.objects.create(project=project, user=user, role=Role.ADMIN)
    record(member, "member.added", user.username, role=member.role)
    return member


def check_may_start_project(user: User) -> None:
    if not memberships_of(user).filter(role=Role.ADMIN).exists():
        raise Forbidden("Only an admin of a project can start another.")


@transaction.atomic
def start_project(*, user: User, name: str, team_size: str) -> Member:
    """An admin of one project starts another, and is its admin too."""
    check_may_start_project(user)
    return create_project(user=user, name=name, team_size=team_size)


@transaction.atomic
def update_project(*, by: Member, name: str, team_size: str) -> None:
    by.require(Role.ADMIN)
    project = by.project
    if team_size != project.team_size:
        record(by, "project.review_policy_changed", project.slug, before=project.team_size, team_size=team_size)
    if name != project.name:
        record(by, "project.renamed", project.slug)
    project.name, project.team_size = name, team_size
    project.save(update_fields=["name", "team_size"])


@transaction.atomic
def require_proof(*, by: Member, required: bool) -> None:
    """While a proof is required, no route can approve a version whose proof has a hole."""
    by.require(Role.ADMIN)
    project = lock(by.project)
    if required != project.requires_proof:
        project.requires_proof = required
        project.save(update_fields=["requires_proof"])
        record(by, "project.proof_policy_changed", project.slug, requires_proof=required)


@transaction.atomic
def set_blind_review(*, by: Member, blind: bool) -> None:
    """With it off, everyone sees each verdict as soon as it is given."""
    by.require(Role.ADMIN)
    project = lock(by.project)
    if blind != project.blind_review:
        project.blind_review = blind
        project.save(update_fields=["blind_review"])
        record(by, "project.blind_review_changed", project.slug, blind_review=blind)


@transaction.atomic
def set_bar(*, by: Member, block_at: str) -> None:
    """Set the lowest severity that blocks the project's own gate."""
    by.require(Role.ADMIN)
    if block_at not in WEIGHTS:
        raise InvalidInput(f'"{block_at}" is not a severity. Choose one of {", ".join(WEIGHTS)}.')
    project = by.project
    if block_at != project.block_at:
        record(by, "project.bar_changed", project.slug, before=project.block_at, block_at=block_at)
        project.block_at = block_at
        project.save(update_fields=["block_at"])
