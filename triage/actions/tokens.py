import secrets

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.models.people import Member, Role
from triage.models.tokens import ApiToken, Scope, hash_token


@transaction.atomic
def create_token(*, by: Member, name: str, scope: str = Scope.FULL) -> str:
    """The secret, which cannot be had again."""
    secret = "gld_" + secrets.token_hex(24)
    token = ApiToken.objects.create(member=by, name=name, scope=scope, hashed=hash_token(secret), ending=secret[-4:])
    record(by, "token.created", token.pk, name=name, scope=scope, owner=by.user.username)
    return secret


@transaction.atomic
def revoke_token(*, by: Member, token: ApiToken) -> None:
    if token.member_id != by.pk:
        by.require(Role.ADMIN)
    token.revoked_at = timezone.now()
    token.save(update_fields=["revoked_at"])
    record(by, "token.revoked", token.pk, name=token.name, owner=token.member.user.username)
