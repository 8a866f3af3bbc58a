import secrets

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.urls import reverse

from triage.actions.audit import record
from triage.actions.jobs import enqueue
from triage.actions.locks import lock
from triage.actions.projects import create_project, new_project
from triage.actions.tokens import revoke_token
from triage.core.errors import Conflict, Forbidden, InvalidInput
from triage.models.password_links import PasswordLink
from triage.models.people import Member, Role, User
from triage.models.projects import Project
from triage.models.tokens import hash_token
from triage.queries.people import memberships_of, setup_path


def new_user(username: str, *, password: str | None = None, name: str = "", email: str = "") -> User:
    if User.objects.filter(username__iexact=username).exists():
        raise Conflict(f'The user name "{username}" is taken.')
    try:
        User._meta.get_field("username").clean(username, None)
    except ValidationError:
        raise InvalidInput(f'"{username}" is not a user name: use up to 150 letters, digits and @ . + - _') from None
    return User.objects.create_user(username, email, password, first_name=name)


def _user_named(username: str) -> User:
    return User.objects.filter(username__iexact=username).first() or new_user(username)


@transaction.atomic
def set_up(*, username: str, password: str, project_name: str, team_size: str) -> Member:
    """Make the first admin and their project."""
    if setup_path() is None:
        raise Conflict("Golden is set up already. Sign in instead.")
    user = _user_named(username)
    member = create_project(user=user, name=project_name, team_size=team_size)
    set_password(user=user, password=password)
    return member


@transaction.atomic
def set_password(*, user: User, password: str) -> None:
    user.set_password(password)
    user.save(update_fields=["password"])
    PasswordLink.objects.filter(member__user=user).delete()
    for member in memberships_of(user):
        record(member, "member.password_set", user.username)


@transaction.atomic
def enrol(*, username: str, slug: str, role: str | None) -> Member:
    """From the server's command line, where whoever is typing already has the database."""
    project = Project.objects.filter(slug=slug).first() or new_project(slug=slug, name=slug)
    user = _user_named(username)
    member, _ = Member.everyone.get_or_create(project=project, user=user, defaults={"role": role or Role.AUTHOR})
    if role and role != member.role:
        _withdraw_links(project, member)
    member.role, member.is_active = role or member.role, True
    member.save()
    record(project, "member.added", user.username, role=member.role)
    return member


@transaction.atomic
def update_profile(*, user: User, name: str, email: str) -> None:
    user.first_name, user.email = name, email
    user.save(update_fields=["first_name", "email"])
    for member in memberships_of(user):
        record(member, "member.profile_changed", user.username)


@transaction.atomic
def issue_password_link(*, by: Member, member: Member) -> str:
    """Whoever holds the link can become that person, so it must open no project that this admin does not run."""
    by.require(Role.ADMIN)
    run_by_me = memberships_of(by.user).filter(role=Role.ADMIN).values("project")
    if Member.everyone.filter(user=member.user).exclude(project__in=run_by_me).exists():
        raise Forbidden(f"{member.user} is also in a project that you do not run. Ask whoever runs the server.")
    secret = secrets.token_urlsafe(24)
    PasswordLink.objects.create(member=member, made_by=by.user, hashed=hash_token(secret))
    record(by, "member.password_link_issued", member.user.username)
    return reverse("choose_password", args=[member.user_id, secret])


@transaction.atomic
def withdraw_password_link(*, by: Member, link: PasswordLink) -> None:
    by.require(Role.ADMIN)
    _withdraw_password_link(by, link)


def _withdraw_password_link(by: Member | Project, link: PasswordLink) -> None:
    record(by, "member.password_link_withdrawn", link.member.user.username, made_by=link.made_by.username)
    link.delete()


@transaction.atomic
def use_password_link(*, link: PasswordLink, password: str) -> None:
    if not PasswordLink.objects.filter(pk=link.pk).delete()[0]:
        raise Conflict("This link has just been used or withdrawn. Ask an admin for a new one.")
    user = link.member.user
    record(link.member, "member.password_link_used", user.username, made_by=link.made_by.username)
    set_password(user=user, password=password)


@transaction.atomic
def request_password_link(*, name_or_email: str) -> None:
    """By e-mail, if there is such a person. The caller must not say whether there was."""
    named = Q(username__iexact=name_or_email) | Q(email__iexact=name_or_email)
    for user in User.objects.filter(named).exclude(email="")[:5]:
        if user.has_usable_password():
            enqueue("mail_password_link", user.pk)


@transaction.atomic
def change_role(*, by: Member, member: Member, role: str) -> None:
    by.require(Role.ADMIN)
    if role != Role.ADMIN:
        _keep_an_admin(member)
    record(by, "member.role_changed", member.user.username, before=member.role, role=role)
    if role != member.role:
        _withdraw_links(by, member)
    member.role = role
    member.save(update_fields=["role"])


@transaction.atomic
def set_active(*, by: Member, member: Member, active: bool) -> None:
    """Deactivating ends their access, their tokens and their links. Their reviews and edits stay."""
    by.require(Role.ADMIN)
    if not active:
        _keep_an_admin(member)
        for token in member.tokens.filter(revoked_at=None):
            revoke_token(by=by, token=token)
        _withdraw_links(by, member)
        for link in member.password_links.all():
            _withdraw_password_link(by, link)
    member.is_active = active
    member.save(update_fields=["is_active"])
    record(by, "member.reactivated" if active else "member.deactivated", member.user.username)


def _withdraw_links(by: Member | Project, maker: Member) -> None:
    """Delete the links that rest on `maker` being an admin, so that none works again if they become one again."""
    for invitation in maker.project.invitations.filter(invited_by=maker.user):
        record(by, "invitation.revoked", invitation.pk, **invitation.facts)
        invitation.delete()
    people_here = Member.everyone.filter(project=maker.project).values("user")
    for link in PasswordLink.objects.filter(made_by=maker.user, member__user__in=people_here):
        _withdraw_password_link(by, link)


def _keep_an_admin(leaving: Member) -> None:
    others = lock(leaving.project).members.filter(role=Role.ADMIN).exclude(pk=leaving.pk)
    if leaving.is_admin and not others.exists():
        raise Conflict("A project needs an admin. Make someone else one first.")
