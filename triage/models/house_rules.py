"""Checking house rules on a project's sessions. None of these rows holds a session's text."""

from django.db import models

from triage.models.cases import Case, Version
from triage.models.fields import JsonText
from triage.models.projects import Project
from triage.models.sessions import Session


class RuleBacklog(models.Model):
    """Which of a project's sessions wait to be checked against its rules, by `Session.revision`."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    #: The last revision that was given out. It is kept here, since the session that has it may be erased.
    newest = models.BigIntegerField(default=0)
    checked_through = models.BigIntegerField(default=0)


class Judgement(models.Model):
    """A session that was sampled for the judge, to answer one rule's criteria on."""

    rule = models.ForeignKey(Case, models.CASCADE, related_name="judgements", db_index=False)
    #: Null once it is erased. The row stays, since it still counts against the day's cap.
    session = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="+")
    day = models.DateField()
    questions = models.PositiveIntegerField()
    #: Blank until the judge has answered.
    verdict = models.CharField(max_length=15, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rule", "session"], name="judgement_once")]
        indexes = [models.Index(fields=["rule", "day"])]


class Backtest(models.Model):
    """One version of a rule, checked on the project's latest sessions."""

    version = models.OneToOneField(Version, models.CASCADE, related_name="+")
    #: Of the checks that were tried, since a draft changes.
    basis = models.CharField(max_length=64)
    #: It covers the sessions from this id on, as they were at this `revision`.
    first_session = models.BigIntegerField()
    revision = models.BigIntegerField()
    total = models.PositiveIntegerField()
    done = models.PositiveIntegerField(default=0)
    is_ready = models.BooleanField(default=False)
    #: Why it could not be finished.
    trouble = models.TextField(blank=True)
    #: The ids of the sessions that break it, and of those in which it could not be told.
    broken = JsonText(default=list)
    untold = JsonText(default=list)
    #: Those of the rule's tools that some session called.
    tools_seen = JsonText(default=list)
