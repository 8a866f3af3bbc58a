from django.db import models

from triage.models.people import Member, User


class PasswordLink(models.Model):
    """An admin's link at which a colleague chooses a password. Only its hash is kept."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="password_links")
    made_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    hashed = models.CharField(max_length=64, unique=True)
    made_at = models.DateTimeField(auto_now_add=True)
