from django.core.exceptions import ValidationError
from django.db import transaction

from triage.actions.audit import record
from triage.actions.locks import lock
from triage.actions.projects import create_project, new_project
from triage.core.errors import Conflict, InvalidInput
from triage.models.people import Member, Role, User
from triage.models.projects import Project
from triage.queries.people import memberships_of, setup_path


def _user_named(username: str) -> tuple[User, bool]:
    """The user, and whether they are new. A new one has no password yet."""
    if user := User.objects.filter(username__iexact=username).first():
        return user, False
    try:
        User._meta.get_field("username").clean(username, None)
    except ValidationError:
        raise InvalidInput(f'"{username}" is not a user name: use up to 150 letters, digits and @ . + - _') from None
    return User.objects.create_user(username), True


@transaction.atomic
def set_up(*, username: str, password: str, project_name: str, team_size: str) -> Member:
    """Make the first admin and their project."""
    if setup_path() is None:
        raise Conflict("Golden is set up already. Sign in instead.")
    user, _ = _user_named(username)
    member = create_project(user=user, name=project_name, team_size=team_size)
    set_password(user=user, password=password)
    return member


@transaction.atomic
def set_password(*, user: User, password: str) -> None:
    user.set_password(password)
    user.save(update_fields=["password"])
    for member in memberships_of(user):
        record(member, "member.password_set", user.username)


@transaction.atomic
def enrol(*, username: str, slug: str, role: str) -> Member:
    """From the server's command line, where whoever is typing already has the database."""
    project = Project.objects.filter(slug=slug).first() or new_project(slug=slug, name=slug)
    user, _ = _user_named(username)
    member, _ = Member.objects.update_or_create(project=project, user=user, defaults={"role": role})
    record(project, "member.added", user.username, role=role)
    return member


@transaction.atomic
def add_member(*, by: Member, username: str, role: str) -> tuple[Member, bool]:
    """The member, and whether the user is new. Only then may the admin be shown a link to set their password."""
    by.require(Role.ADMIN)
    user, is_new = _user_named(username)
    member, added = Member.objects.get_or_create(project=by.project, user=user, defaults={"role": role})
    if not added:
        raise Conflict(f"{user.username} is a member already.")
    record(by, "member.added", user.username, role=role)
    return member, is_new


@transaction.atomic
def change_role(*, by: Member, member: Member, role: str) -> None:
    by.require(Role.ADMIN)
    if role != Role.ADMIN:
        _keep_an_admin(member)
    record(by, "member.role_changed", member.user.username, before=member.role, role=role)
    member.role = role
    member.save(update_fields=["role"])


@transaction.atomic
def remove_member(*, by: Member, member: Member) -> None:
    """Their tokens stop working. Their reviews and edits stay."""
    by.require(Role.ADMIN)
    _keep_an_admin(member)
    record(by, "member.removed", member.user.username)
    member.delete()


def _keep_an_admin(leaving: Member) -> None:
    others = lock(leaving.project).members.filter(role=Role.ADMIN).exclude(pk=leaving.pk)
    if leaving.is_admin and not others.exists():
        raise Conflict("A project needs an admin. Make someone else one first.")
