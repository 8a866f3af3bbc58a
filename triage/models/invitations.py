from django.db import models

from triage.models.people import Role, User
from triage.models.projects import Project


class Invitation(models.Model):
    """A link that lets one person join a project. Only its hash is kept."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    #: Whom the admin meant it for; a note, not a check.
    meant_for = models.CharField(max_length=100)
    role = models.CharField(max_length=10, choices=Role)
    hashed = models.CharField(max_length=64, unique=True)
    invited_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    expires_at = models.DateTimeField()

    @property
    def facts(self) -> dict[str, str]:
        """For the audit log, which outlives the invitation."""
        return {"role": self.role, "meant_for": self.meant_for, "invited_by": self.invited_by.username}
