from django.db import models

from triage.models.people import User


class Identity(models.Model):
    """A user's account at the single sign-on provider. E-mail addresses change hands, so they never identify."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="identity_once")]
