from django.db import models

from triage.core.cases.selection import LIVE_SAFE, Selection
from triage.core.results.gate import DEFAULT_TRIALS
from triage.core.schedule import CronSchedule
from triage.models.agents import Agent
from triage.models.fields import JsonText
from triage.models.projects import Project


class Suite(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="suites", db_index=False)
    name = models.CharField(max_length=100)
    #: A release's name, or `latest`. Blank for the cases in force.
    release = models.CharField(max_length=12, blank=True)
    tags = JsonText(default=list)
    buckets = JsonText(default=list)
    severities = JsonText(default=list)
    agents = models.ManyToManyField(Agent, related_name="+")
    trials = models.PositiveIntegerField(default=DEFAULT_TRIALS)
    block_at = models.CharField(max_length=10, default="medium")
    min_score = models.FloatField(null=True)
    #: A greater rise in a blocking case's turns, tokens or cost fails the gate.
    max_jump_percent = models.FloatField(null=True)
    live = models.BooleanField(default=False)
    cache = models.BooleanField(default=False)
    #: When what it selects, or how its gate is decided, last changed. Older runs are not its gate.
    defined_at = models.DateTimeField()
    cron = models.CharField(max_length=100, blank=True)
    time_zone = models.CharField(max_length=64, default="UTC")
    next_run_at = models.DateTimeField(null=True, db_index=True)
    #: A tick has come, and a job is on its way to start the runs. Further ticks add nothing to it.
    is_due = models.BooleanField(default=False)
    #: Why the last tick started nothing on some agent, in sentences.
    skipped = JsonText(default=list)
    #: How many ticks in a row have skipped something.
    skips = models.PositiveIntegerField(default=0)
    ticked_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="suite_name_once"),
            models.CheckConstraint(condition=~models.Q(live=True, cache=True), name="suite_live_is_never_cached"),
        ]

    def get_absolute_url(self) -> str:
        return self.project.url("suite", self.pk)

    @property
    def selection(self) -> Selection:
        return Selection(tags=self.tags, buckets=self.buckets, severities=self.severities, live=self.live)

    @property
    def schedule(self) -> CronSchedule | None:
        return CronSchedule(self.cron, self.time_zone) if self.cron else None

    @property
    def next_run(self) -> str:
        return self.schedule.local(self.next_run_at) if self.schedule and self.next_run_at else ""

    @property
    def scope(self) -> str:
        """What it selects, in words."""
        source = {"": "Cases in force", "latest": "The newest release"}.get(self.release, f"Release {self.release}")
        buckets = [bucket.replace("_", " ") for bucket in self.buckets]
        filters = {"tagged": self.tags, "in bucket": buckets, "of severity": self.severities}
        parts = [f"{word} {' or '.join(values)}" for word, values in filters.items() if values]
        return ", ".join([source, *parts, *([f"tagged {LIVE_SAFE}"] if self.live else [])])
