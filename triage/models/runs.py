import json
from collections.abc import Sequence
from functools import cached_property
from typing import cast

from django.db import models
from django.db.models import F, Q, Value, When

from triage.core.cases.case import CaseSpec, KnownFailing
from triage.core.quality.decoys import passes_an_outage
from triage.core.results.families import WORST_FIRST, worst
from triage.core.results.gate import DEFAULT_TRIALS, Standing, case_verdict
from triage.core.results.grading import Grade, Verdict
from triage.core.results.house_rules import UNCHECKED, where_not_held
from triage.core.results.report import TrialResult
from triage.core.results.summary import Summary, digests_of, judge_name, judges_of, mean_usage, usage_of
from triage.core.results.totals import totals, verdict_counts, with_variants_in
from triage.core.text import shorten
from triage.core.transcript import Transcript
from triage.models.agents import Agent
from triage.models.cases import Case, Version
from triage.models.fields import JsonText
from triage.models.people import User
from triage.models.projects import Project
from triage.models.releases import Release
from triage.models.suites import Suite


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
    #: The agent's name and version when the run was asked for.
    agent_label = models.TextField()
    #: Whether it was the current one then. False in a live run, which admits no case and ends no known failure.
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
    #: Its release was no longer the set in force when the run was asked for.
    behind_the_set = models.BooleanField(default=False)
    #: The agent's `fingerprint` then. Blank where that was not recorded.
    agent_fingerprint = models.CharField(max_length=64, blank=True)
    suite = models.ForeignKey(Suite, models.SET_NULL, null=True, related_name="runs")
    scheduled = models.BooleanField(default=False)
    #: No fixtures were offered.
    live = models.BooleanField(default=False)
    use_cache = models.BooleanField(default=False)
    rerun_of = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    block_at = models.CharField(max_length=10, default="medium")
    min_score = models.FloatField(null=True)
    max_jump_percent = models.FloatField(null=True)
    #: The earlier run that it was compared with when it finished.
    baseline = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    #: A jump failed its gate; and a reviewer has since let later runs be measured against it.
    jumped = models.BooleanField(default=False)
    jumps_accepted = models.BooleanField(default=False)
    status = models.CharField(max_length=10, choices=RunStatus, default=RunStatus.QUEUED)
    #: For each case that does not say otherwise.
    trials_asked = models.PositiveIntegerField(default=DEFAULT_TRIALS)
    trials_planned = models.PositiveIntegerField()
    trials_done = models.PositiveIntegerField(default=0)
    trials_cached = models.PositiveIntegerField(default=0)
    gate = models.CharField(max_length=10, blank=True)
    #: The report's `gate`, `reasons`, `score` and `pass_hat_k`, once finished.
    decision = JsonText(default=dict)
    #: The number of cases by verdict, once finished. A case has the worst verdict of itself and its variants.
    counts = JsonText(default=dict)
    #: The figures of `core.results.totals`, and the counts of the comparison with its baseline.
    totals = JsonText(default=dict)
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
    def seconds(self) -> float | None:
        return (self.finished_at - self.started_at).total_seconds() if self.finished_at and self.started_at else None

    def add_up(self, results: Sequence["Result"]) -> None:
        """Fill in `counts` and `totals`. Nothing is saved."""
        standings = [result.standing for result in results]
        self.counts = verdict_counts(with_variants_in(standings))
        self.totals = totals(standings, [one for result in results for one in result.usages if "cached" not in one])

    @property
    def stops_at_failure(self) -> bool:
        return self.purpose != Purpose.REGULAR


#: `Result.overall`, for the database to work out.
OVERALL = models.Case(
    When(verdict="", then=Value("")),
    *(When(Q(verdict=bad) | Q(variants_verdict=bad), then=Value(bad)) for bad in WORST_FIRST[:-1]),
    default=F("verdict"),
    output_field=models.CharField(),
)
_IN_A_VARIANT = {"fail": "failed", "error": "could not be run", "indeterminate": "could not be told"}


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
    #: Copied from what was run, to filter and count by.
    severity = models.CharField(max_length=10, blank=True)
    bucket = models.CharField(max_length=20, blank=True)
    is_safety = models.BooleanField(default=False)
    intent = models.TextField(blank=True)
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
    #: The worst verdict among its variants. Blank while none has done anything but pass.
    variants_verdict = models.CharField(max_length=15, blank=True)
    #: Why it did not pass, from the first trial that ended as the case did.
    summary = models.TextField(blank=True)
    #: Some of its trials passed and some failed.
    flaky = models.BooleanField(default=False)
    blocks = models.BooleanField(default=True)
    #: It passed, and so would an agent that is down or refuses everything.
    passes_an_outage = models.BooleanField(default=False)
    #: A house rule has no trials of its own. When the run ends it gets the number that it was checked on, and the
    #: case's id, the number and the verdict of each in which it did not hold. Their grades stay in `Trial.rules_json`.
    house_rule = models.BooleanField(default=False)
    trials_checked = models.PositiveIntegerField(default=0)
    faults = JsonText(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="result_once")]
        indexes = [
            models.Index(fields=["case", "key", "-id"], name="result_history"),
            models.Index(fields=["run", "parent"], condition=~Q(parent=""), name="result_of_variant"),
            models.Index(fields=["run", "key"], condition=Q(parent="") & ~Q(verdict="pass"), name="result_troubled"),
        ]

    def get_absolute_url(self) -> str:
        return self.run.project.url("result", self.run_id, self.key)

    @cached_property
    def spec(self) -> CaseSpec:
        spec = CaseSpec.from_json(json.loads(self.body)) if self.body else self.version.spec
        return spec.replace(known_failing=KnownFailing.from_json(self.known_failing)) if self.known_failing else spec

    @property
    def title(self) -> str:
        """For lists, without the cost of `spec`."""
        return str(json.loads(self.body or self.version.body).get("title") or self.key)

    @property
    def overall(self) -> str:
        """How the case did, its variants included. Whatever shows a case's result shows this."""
        if not self.verdict or not self.variants_verdict:
            return self.verdict
        return worst(cast(list[Verdict], [self.verdict, self.variants_verdict]))

    @property
    def why(self) -> str:
        """The reason for `overall`."""
        if self.overall == self.verdict:
            return self.summary
        return f"A variant of this case {_IN_A_VARIANT[self.overall]}."

    @property
    def verdicts(self) -> list[str]:
        return [self.trial_verdicts[number] for number in sorted(self.trial_verdicts, key=int)]

    @property
    def passes(self) -> int:
        return self.verdicts.count("pass")

    @property
    def standing(self) -> Standing:
        """A case that is somehow unfinished counts as not run."""
        return Standing(self.spec, cast(Verdict, self.verdict or "error"), self.passes, self.verdicts.count("fail"))

    @property
    def numbered_verdicts(self) -> list[tuple[int, str]]:
        return sorted((int(number), verdict) for number, verdict in self.trial_verdicts.items())

    def take(self, trial: TrialResult) -> "Trial":
        """Count a trial in, and give its row. Neither is saved."""
        grade = trial.grade
        self.trial_verdicts[str(trial.number)] = grade.verdict
        self.summary = self.summary or shorten(grade.summary, 200)
        self.flaky = {"pass", "fail"} <= set(self.trial_verdicts.values())
        if grade.verdict != "error":
            self.usages.append(usage_of(trial.transcript) | ({"cached": True} if trial.cached else {}))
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
            rules_json=None if trial.rules is None else {key: one.to_json() for key, one in trial.rules.items()},
        )

    def settle(self, verdict: str) -> None:
        """Take the case's verdict, which is blank while trials remain. Nothing is saved."""
        self.verdict = verdict
        self.passes_an_outage = verdict == "pass" and not self.house_rule and passes_an_outage(self.spec)

    def settle_rule(self, faults: list[tuple[str, int, Verdict]], checked: int) -> None:
        """Nothing is saved."""
        self.faults, self.trials_checked = faults, checked
        self.verdict = case_verdict(self.spec, [verdict for _, _, verdict in faults])
        self.summary = where_not_held(self.verdict, [(key, verdict) for key, _, verdict in faults], checked)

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
            passes_an_outage=self.passes_an_outage,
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
    #: By id, the grade of each house rule that was not seen to hold in it. Null if no rule was checked.
    rules_json = JsonText(null=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["result", "number"], name="trial_once")]
        indexes = [
            models.Index(fields=["-id"], condition=Q(has_criteria=True), name="trial_with_criteria"),
            models.Index(fields=["cache_key"], condition=Q(cache_key__gt=""), name="trial_in_cache"),
        ]

    @cached_property
    def grade(self) -> Grade:
        return Grade.from_json(self.grade_json)

    def rule_grade(self, rule_id: str) -> Grade:
        """For a rule that did not hold in it."""
        return Grade.from_json(self.rules_json[rule_id]) if self.rules_json else UNCHECKED

    @cached_property
    def transcript(self) -> Transcript:
        return Transcript.from_json(self.transcript_json)
