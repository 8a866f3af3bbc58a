from django.db import models
from django.db.models import Q

from triage.models.projects import Project


class Agent(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="agents", db_index=False)
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, default="http")
    url = models.TextField()
    version = models.CharField(max_length=100, blank=True)
    concurrency = models.PositiveIntegerField(default=4)
    timeout = models.FloatField(default=120)
    #: Stands for production.
    is_current = models.BooleanField(default=False)
    #: Whether it has been seen to take its tools from `tools_url`. None until it has called one.
    takes_fixtures = models.BooleanField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="agent_name_once"),
            models.UniqueConstraint(fields=["project"], condition=Q(is_current=True), name="agent_one_current"),
            models.CheckConstraint(condition=Q(concurrency__gte=1), name="agent_has_a_lane"),
        ]

    @property
    def label(self) -> str:
        """Names the agent and its version, as a run records it."""
        return f"{self.name} ({self.version})" if self.version else self.name

    @property
    def warning(self) -> str:
        if self.takes_fixtures:
            return ""
        return (
            f"{self.name} has not been seen to take all its tools from fixtures. "
            "It may call real ones, and really refund or cancel something."
        )
