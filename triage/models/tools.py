from django.db import models

from triage.core.cases import catalogue
from triage.models.fields import JsonText
from triage.models.projects import Project


class Tool(models.Model):
    """One entry of a project's catalogue."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="tools", db_index=False)
    name = models.CharField(max_length=catalogue.MAX_NAME_LENGTH)
    description = models.TextField(blank=True)
    schema = JsonText(default=dict)
    writes = models.BooleanField(null=True)
    #: Whether one answer serves for any wording. Null until a person has said.
    free_text = models.BooleanField(null=True)
    #: Whether a person said what it does, rather than a file.
    marked = models.BooleanField(default=False)
    #: Whether its schema was inferred from sessions.
    learnt = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="tool_name_once")]

    def to_core(self) -> catalogue.ToolSpec:
        return catalogue.ToolSpec(self.name, self.description, self.schema, self.writes, self.free_text)
