from functools import cached_property

from django.db import models
from django.db.models import Q

from triage.core.connections.git_remotes import Destination, read_remote
from triage.models.connections import Connection
from triage.models.people import User
from triage.models.projects import Project
from triage.models.releases import Release


class Repo(Connection):
    """The git remote that a project's releases are published to. Its secrets: `username`, `secret`, `api_token`."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    #: An SSH host's keys, as in known_hosts: given by an admin, or kept from the first push.
    host_keys = models.TextField(blank=True)

    @cached_property
    def destination(self) -> Destination:
        return Destination.from_json(self.options)

    @cached_property
    def api_token(self) -> str:
        """The token for pull requests: its own, or else the one that pushes over HTTP. Never an SSH key."""
        secrets = self.open_secrets()
        if "api_token" not in secrets and read_remote(self.url).transport == "http":
            return secrets.get("secret", "")
        return secrets.get("api_token", "")


class Progress(models.TextChoices):
    QUEUED = "queued"
    PUBLISHED = "published"
    FAILED = "failed"


class Publication(models.Model):
    """One attempt to push a release. To retry is to make another."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="publications")
    status = models.CharField(max_length=10, choices=Progress, default=Progress.QUEUED)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    # Where it went, once it has.
    url = models.TextField(blank=True)
    branch = models.TextField(blank=True)
    folder = models.TextField(blank=True)
    commit = models.CharField(max_length=64, blank=True)
    #: The pull request if it has a number, and otherwise the host's page for opening one by hand.
    pull_request_url = models.TextField(blank=True)
    pull_request_number = models.BigIntegerField(null=True)
    #: Why no pull request was opened, or why its text was not brought up to date.
    pull_request_note = models.TextField(blank=True, default="")
    #: Why it failed, or what was left as it was.
    note = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["release"], condition=Q(status="queued"), name="publication_one_queued")
        ]
