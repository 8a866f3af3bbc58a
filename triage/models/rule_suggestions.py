from functools import cached_property
from typing import Literal

from django.db import models

from triage.core.cases.case import CaseSpec
from triage.models.fields import JsonText
from triage.models.projects import Project
from triage.models.sessions import Session


class RuleSearch(models.Model):
    """A project's latest search of its traffic for house rules."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    is_running = models.BooleanField(default=True)
    #: How many sessions it read, and the ids of the oldest and the newest, by which it is known to be out of date.
    session_count = models.PositiveIntegerField(default=0)
    read_from = models.BigIntegerField(default=0)
    read_to = models.BigIntegerField(default=0)
    #: A digest of the catalogue that it went by.
    catalogue = models.CharField(max_length=64, blank=True)
    trouble = models.TextField(blank=True)
    finished_at = models.DateTimeField(null=True)

    @property
    def status(self) -> Literal["running", "ready", "failed"]:
        if self.is_running:
            return "running"
        return "failed" if self.trouble else "ready"


class SuggestedRule(models.Model):
    search = models.ForeignKey(RuleSearch, models.CASCADE, related_name="rules")
    #: A `HabitKind`.
    kind = models.CharField(max_length=10)
    body = JsonText()
    #: How many sessions put it to the test, and how many of those kept it.
    tested = models.PositiveIntegerField()
    kept = models.PositiveIntegerField()

    @cached_property
    def spec(self) -> CaseSpec:
        return CaseSpec.from_json(self.body)


class RuleException(models.Model):
    """A session that broke a suggested rule. How it did is worked out when it is shown, so no text of it is here."""

    rule = models.ForeignKey(SuggestedRule, models.CASCADE, related_name="exceptions")
    session = models.ForeignKey(Session, models.CASCADE, related_name="+")
