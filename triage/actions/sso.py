from dataclasses import dataclass

from django.db import transaction

from triage.actions.audit import record
from triage.actions.invitations import accept_invitation
from triage.actions.people import new_user
from triage.core.errors import Conflict
from triage.core.naming import first_free, suggest_id
from triage.models.invitations import Invitation
from triage.models.people import User
from triage.models.sso import Identity
from triage.queries.people import memberships_of


@dataclass(frozen=True)
class Claims:
    """What the provider vouched for."""

    issuer: str
    subject: str
    username: str
    name: str
    email: str


@transaction.atomic
def link_identity(*, user: User, claims: Claims) -> None:
    identity, is_new = Identity.objects.get_or_create(
        issuer=claims.issuer, subject=claims.subject, defaults={"user": user}
    )
    if identity.user != user:
        raise Conflict("That single sign-on account belongs to another user here.")
    for member in memberships_of(user) if is_new else ():
        record(member, "member.single_sign_on_linked", user.username)


@transaction.atomic
def join_by_sso(*, invitation: Invitation, claims: Claims) -> User:
    taken = {name.lower() for name in User.objects.values_list("username", flat=True)}
    user = new_user(first_free(suggest_id(claims.username, "user"), taken), name=claims.name, email=claims.email)
    accept_invitation(invitation=invitation, user=user)
    link_identity(user=user, claims=claims)
    return user
