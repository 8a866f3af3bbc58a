import hashlib

from django.db import models

from triage.models.people import Member


def hash_token(secret: str) -> str:
    """Tokens are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()


class Scope(models.TextChoices):
    FULL = "full", "Everything that you can do"
    SESSIONS = "sessions", "Only sending and flagging sessions"
    CI = "ci", "Only fetching releases, runs, and sending drafts"


class ApiToken(models.Model):
    """Acts as one member of one project. Only its hash is kept."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    scope = models.CharField(max_length=10, choices=Scope, default=Scope.FULL)
    hashed = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4)
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True)
