from functools import cached_property

from django.db import models

from triage.core.connections.settings import ModelSettings
from triage.core.values import digest
from triage.models.connections import Connection
from triage.models.projects import Project


class Judge(Connection):
    project = models.OneToOneField(Project, models.CASCADE, related_name="+")

    @cached_property
    def model_settings(self) -> ModelSettings:
        return ModelSettings.from_json(self.options)

    @property
    def label(self) -> str:
        """As a run records it. It changes with whatever could change a finding, and not with the key."""
        return f"{self.model_settings.model} #{digest([self.url, self.options])[:6]}"
