from django.db import models

from triage.models.cases import Version
from triage.models.people import User
from triage.models.projects import Project


class Release(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="releases", db_index=False)
    number = models.PositiveIntegerField()
    hash = models.CharField(max_length=12)
    versions = models.ManyToManyField(Version, related_name="releases")
    case_count = models.PositiveIntegerField()
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    #: When it was found to hold personal data. Its files are gone then, but for the tool catalogue.
    withdrawn_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="release_number_once")]

    def get_absolute_url(self) -> str:
        return self.project.url("release", self.name)

    @property
    def name(self) -> str:
        return f"v{self.number}"


class ReleaseFile(models.Model):
    """Written once, when the release is made, and served as it is until the release is withdrawn."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="files", db_index=False)
    name = models.CharField(max_length=100)
    text = models.TextField()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["release", "name"], name="release_file_once")]
