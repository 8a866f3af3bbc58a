"""Joining a project by a link. Nobody is added by name, so nobody can lie in wait under another's."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.people import new_user
from triage.core.errors import Conflict
from triage.models.invitations import Invitation
from triage.models.people import Member, Role, User
from triage.models.tokens import hash_token

INVITATION_DAYS = 7


@transaction.atomic
def invite(*, by: Member, meant_for: str, role: str) -> str:
    """The link's secret, which cannot be had again."""
    by.require(Role.ADMIN)
    secret, expires_at = secrets.token_urlsafe(24), timezone.now() + timedelta(days=INVITATION_DAYS)
    invitation = by.project.invitations.create(
        meant_for=meant_for, role=role, hashed=hash_token(secret), invited_by=by.user, expires_at=expires_at
    )
    record(by, "invitation.made", invitation.pk, role=role, meant_for=meant_for)
    return secret


@transaction.atomic
def revoke_invitation(*, by: Member, invitation: Invitation) -> None:
    by.require(Role.ADMIN)
    record(by, "invitation.revoked", invitation.pk, **invitation.facts)
    invitation.delete()


@transaction.atomic
def accept_invitation(*, invitation: Invitation, user: User) -> Member:
    project = invitation.project
    if project.members.filter(user=user).exists():
        raise Conflict(f"You are in {project.name} already. This link is still good for the person it was made for.")
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise Conflict("This invitation has just been used. Ask for another.")
    rights = {"role": invitation.role, "is_active": True}
    member, _ = Member.everyone.update_or_create(project=project, user=user, defaults=rights)
    record(member, "invitation.accepted", invitation.pk, **invitation.facts)
    return member


@transaction.atomic
def join_as_new_user(*, invitation: Invitation, username: str, password: str, name: str, email: str) -> Member:
    return accept_invitation(invitation=invitation, user=new_user(username, password=password, name=name, email=email))
