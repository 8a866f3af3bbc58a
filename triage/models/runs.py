import json
from functools import cached_property
from typing import cast

from django.db import models

from triage.core.case import Case as Spec
from triage.core.case import KnownFailing
from triage.core.grading import Grade, Verdict
from triage.core.report import TrialResult
from triage.core.summary import Summary, digests_of, judge_name, judges_of, mean_usage, usage_of
from triage.core.text import shorten
from triage.core.transcript import Transcript
from triage.models.agents import Agent
from triage.models.cases import Case, Version
from triage.models.fields import JsonText
from triage.models.people import User
from triage.models.projects import Project
from triage.models.releases import Release


class RunStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    CANCELLED = "cancelled"


ACTIVE = (RunStatus.QUEUED, RunStatus.RUNNING)


class Purpose(models.TextChoices):
    """An admission or confirmation run plays one trial at a time, and stops at the first failure."""

    REGULAR = "regular"
    ADMISSION = "admission"
    CONFIRMATION = "confirmation"


class Run(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="runs", db_index=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="runs")
    #: The agent's name and version, and whether it was the current one, when the run was asked for.
    agent_label = models.TextField()
    on_current_agent = models.BooleanField()
    #: The agent was known, or was seen in this run, to call tools that are not fixtures.
    agent_is_live = models.BooleanField(default=False)
    #: The judge's model and settings; blank with no judge. Findings compare only while this and its versions hold.
    judge_label = models.TextField(blank=True)
    #: The model versions that answered, as the judge and as the agent.
    judge_versions = JsonText(default=list)
    model_versions = JsonText(default=list)
    warnings = JsonText(default=list)
    #: What was run, in words.
    title = models.TextField()
    purpose = models.CharField(max_length=15, choices=Purpose, default=Purpose.REGULAR)
    release = models.ForeignKey(Release, models.PROTECT, null=True, related_name="runs")
    #: A whole release, or every case in force.
    whole_set = models.BooleanField(default=False)
    block_at = models.CharField(max_length=10, default="medium")
    min_score = models.FloatField(null=True)
    status = models.CharField(max_length=10, choices=RunStatus, default=RunStatus.QUEUED)
    trials_planned = models.PositiveIntegerField()
    trials_done = models.PositiveIntegerField(default=0)
    gate = models.CharField(max_length=10, blank=True)
    #: The report's `gate`, `reasons`, `score` and `pass_hat_k`, once finished.
    decision = JsonText(default=dict)
    #: The number of cases by verdict, once finished.
    counts = JsonText(default=dict)
    #: Null when it started by itself.
    started_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["project", "-id"]), models.Index(fields=["project", "status"])]

    def get_absolute_url(self) -> str:
        return self.project.url("run", self.pk)

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def case_count(self) -> int:
        return sum(self.counts.values())

    @property
    def stops_at_failure(self) -> bool:
        return self.purpose != Purpose.REGULAR


class Result(models.Model):
    """One case in one run."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="results", db_index=False)
    case = models.ForeignKey(Case, models.PROTECT, related_name="results", db_index=False)
    version = models.ForeignKey(Version, models.PROTECT, related_name="results")
    #: The id of what was run.
    key = models.CharField(max_length=100)
    #: What was run, unless that is the version's own frozen body. A draft changes, so it is copied here.
    body = models.TextField(blank=True)
    fingerprint = models.CharField(max_length=64)
    #: The fingerprint in two parts, the case and its fixtures, so that a comparison can say which moved.
    digests = JsonText(default=dict)
    #: For a variant, its case's id.
    parent = models.CharField(max_length=100, blank=True)
    known_failing = JsonText(null=True)
    trials_planned = models.PositiveIntegerField()
    #: Each stored trial's verdict, by trial number.
    trial_verdicts = JsonText(default=dict)
    #: The usage of each trial that was not an error, and the judges that answered.
    usages = JsonText(default=list)
    judges = JsonText(default=list)
    trials_cached = models.PositiveIntegerField(default=0)
    #: Blank until its last trial is stored.
    verdict = models.CharField(max_length=15, blank=True)
    #: Why it did not pass, from the first trial that did not.
    summary = models.TextField(blank=True)
    blocks = models.BooleanField(default=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="result_once")]
        indexes = [models.Index(fields=["case", "-id"])]

    def get_absolute_url(self) -> str:
        return self.run.project.url("result", self.run_id, self.key)

    @cached_property
    def spec(self) -> Spec:
        spec = Spec.from_json(json.loads(self.body)) if self.body else self.version.spec
        return spec.replace(known_failing=KnownFailing.from_json(self.known_failing)) if self.known_failing else spec

    @property
    def verdicts(self) -> list[str]:
        return [self.trial_verdicts[number] for number in sorted(self.trial_verdicts, key=int)]

    @property
    def passes(self) -> int:
        return self.verdicts.count("pass")

    def take(self, trial: TrialResult) -> "Trial":
        """Count a trial in, and give its row. Neither is saved."""
        grade = trial.grade
        self.trial_verdicts[str(trial.number)] = grade.verdict
        self.summary = self.summary or shorten(grade.summary, 200)
        self.usages += [usage_of(trial.transcript)] if grade.verdict != "error" else []
        self.judges = sorted({*self.judges, *judges_of(grade)})
        self.trials_cached += trial.cached
        return Trial(
            result=self,
            number=trial.number,
            verdict=grade.verdict,
            grade_json=grade.to_json(),
            transcript_json=trial.transcript.to_json(),
            raw_replies=list(trial.raw_replies),
            has_criteria=grade.has("criteria"),
            cached=trial.cached,
            cache_key=trial.cache_key,
        )

    def summarised(self, judge_settings: str = "") -> Summary:
        return Summary(
            id=self.key,
            version=self.version.number,
            verdict=cast(Verdict, self.verdict or "error"),
            digests=self.digests or digests_of(self.spec),
            judge=judge_name(self.judges),
            judge_settings=judge_settings,
            usage=mean_usage(self.usages),
            parent=self.parent,
        )


class Trial(models.Model):
    result = models.ForeignKey(Result, models.CASCADE, related_name="trials", db_index=False)
    number = models.PositiveIntegerField()
    verdict = models.CharField(max_length=15)
    grade_json = JsonText()
    transcript_json = JsonText()
    raw_replies = JsonText(default=list)
    #: It got as far as its criteria, so a reviewer can answer them.
    has_criteria = models.BooleanField(default=False)
    #: Its reply is an earlier trial's, graded afresh.
    cached = models.BooleanField(default=False)
    #: Set if later runs may reuse its reply. The cache is these rows, so a purge leaves nothing behind in it.
    cache_key = models.CharField(max_length=64, blank=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["result", "number"], name="trial_once")]
        indexes = [
            models.Index(fields=["-id"], condition=models.Q(has_criteria=True), name="trial_with_criteria"),
            models.Index(fields=["cache_key"], condition=models.Q(cache_key__gt=""), name="trial_in_cache"),
        ]

    @cached_property
    def grade(self) -> Grade:
        return Grade.from_json(self.grade_json)

    @cached_property
    def transcript(self) -> Transcript:
        return Transcript.from_json(self.transcript_json)
