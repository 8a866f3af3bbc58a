from typing import TYPE_CHECKING

from django.db import models

from triage.models.cases import Case
from triage.models.projects import Project
from triage.models.sessions import Session

if TYPE_CHECKING:
    from triage.models.rounds import Decision


class FailureMode(models.Model):
    """A named way in which the agent goes wrong."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="failure_modes")
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    cases = models.ManyToManyField(Case, related_name="failure_modes")
    #: The day on which a person says that the fix shipped. Without it, the cases' results tell.
    fixed_on = models.DateField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="failure_mode_name_once")]

    def get_absolute_url(self) -> str:
        return self.project.url("failure_mode", self.pk)


class Sighting(models.Model):
    """A session that shows a failure mode."""

    mode = models.ForeignKey(FailureMode, models.CASCADE, related_name="sightings", db_index=False)
    session = models.ForeignKey(Session, models.CASCADE, related_name="sightings")
    happened_at = models.DateTimeField()
    #: Undoing the decision takes the sighting back.
    decision: "models.ForeignKey[Decision | None, Decision | None]" = models.ForeignKey(
        "Decision", models.CASCADE, null=True, related_name="sightings"
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mode", "session"], name="sighting_once")]
        indexes = [models.Index(fields=["mode", "-happened_at"])]
