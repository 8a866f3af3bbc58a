"""Adds what the project's gate needs, and fills it in for stored runs. No run's gate or reasons change."""

import json
from collections import Counter
from dataclasses import asdict
from typing import Any

from django.db import migrations, models

from triage.core.results.columns import RunColumns
from triage.core.results.comparison import DEFAULT_JUMP_PERCENT, compare, since_baseline
from triage.core.results.families import Outcome, families, worst
from triage.core.results.grading import Grade
from triage.core.results.summary import Summary
from triage.core.text import shorten


def note_variants(run: Any) -> None:
    rows = run.results.exclude(verdict="").values_list("key", "parent", "verdict")
    for key, (_, *variants) in families([Outcome(*row) for row in rows]).items():
        if variants and (verdict := worst(one.verdict for one in variants)) != "pass":
            run.results.filter(key=key).update(variants_verdict=verdict)
    for result in run.results.exclude(variants_verdict="") if run.gate else ():
        by_severity = run.totals.get("by_severity", {}).get(result.severity, {})
        by_bucket = run.totals.get("by_bucket", {}).get(result.bucket, {})
        for counts in (run.counts, by_severity, by_bucket):
            recounted = Counter(counts)
            recounted[result.verdict] -= 1
            recounted[worst((result.verdict, result.variants_verdict))] += 1
            counts.clear()
            counts.update(+recounted)


def note_safety_and_reasons(run: Any) -> None:
    mentions = models.Q(body__contains='"safety"') | models.Q(body="", version__body__contains='"safety"')
    for pk, body, frozen in list(run.results.filter(mentions).values_list("pk", "body", "version__body")):
        run.results.filter(pk=pk).update(is_safety=bool(json.loads(body or frozen).get("safety")))
    for result in run.results.exclude(verdict__in=("", "pass")):
        if len(set(result.trial_verdicts.values())) > 1:
            if trial := result.trials.filter(verdict=result.verdict).first():
                result.summary = shorten(Grade.from_json(trial.grade_json).summary, 200)
                result.save(update_fields=["summary"])


def was_behind(apps: Any, run: Any) -> bool:
    """Whether a version or a retirement was approved between the making of its release and the run."""
    accepted = apps.get_model("triage", "Proposal").objects.filter(case__project=run.project_id)
    between = accepted.filter(accepted_at__gt=run.release.created_at, accepted_at__lt=run.created_at)
    return bool(between.exclude(kind="known_failure").exists())


def summaries(digest: Any) -> dict[int, Summary]:
    columns = RunColumns(**digest.results)
    places = {row: at for at, row in enumerate(columns.rows)}
    names = digest.run.results.order_by("id").values_list("pk", "key", "parent")
    return {row: columns.summary(places[row], digest.run.judge_label, key, parent) for row, key, parent in names}


def fill_runs(apps: Any, schema_editor: Any) -> None:
    runs = apps.get_model("triage", "Run").objects
    digests = apps.get_model("triage", "RunDigest").objects
    for pk in list(runs.values_list("pk", flat=True)):
        run = runs.get(pk=pk)
        note_variants(run)
        note_safety_and_reasons(run)
        run.behind_the_set = bool(run.whole_set and run.release_id) and was_behind(apps, run)
        if digest := digests.filter(run=run).first():
            now = summaries(digest)
            digests.filter(run=run).update(results=asdict(RunColumns.of(now)))
            if baseline := digests.filter(run=run.baseline_id).first():
                limit = DEFAULT_JUMP_PERCENT if run.max_jump_percent is None else run.max_jump_percent
                found = compare(summaries(baseline).values(), now.values(), limit)
                run.totals["since_baseline"] = since_baseline(found)
        run.save()


def fill_last_verdicts(apps: Any, schema_editor: Any) -> None:
    cases = apps.get_model("triage", "Case").objects
    results = apps.get_model("triage", "Result").objects.exclude(verdict="").order_by("-id")
    results = results.filter(run__agent__is_current=True, run__rerun_of=None, run__live=False)
    rows = cases.exclude(last_verdict="").values_list("pk", "key", "in_force__fingerprint", "latest__fingerprint")
    for pk, key, in_force, latest in list(rows):
        last = results.filter(case=pk, key=key, fingerprint=in_force or latest).first()
        verdict = worst((last.verdict, last.variants_verdict or "pass")) if last else ""
        cases.filter(pk=pk).update(last_verdict=verdict)


def fill_addresses(apps: Any, schema_editor: Any) -> None:
    """The audit log says which repo was connected when each release was published."""
    entries = apps.get_model("triage", "AuditEntry").objects.filter(action="repo.set").order_by("-id")
    for publication in apps.get_model("triage", "Publication").objects.filter(status="published"):
        before = entries.filter(project=publication.release.project_id, at__lte=publication.finished_at)
        publication.url = before.values_list("subject", flat=True).first() or ""
        publication.save(update_fields=["url"])


class Migration(migrations.Migration):
    dependencies = [("triage", "0006_passes_an_outage")]
    operations = [
        migrations.AddField("project", "block_at", models.CharField(default="medium", max_length=10)),
        migrations.AddField("publication", "url", models.TextField(blank=True)),
        migrations.AddField("result", "is_safety", models.BooleanField(default=False)),
        migrations.AddField("result", "variants_verdict", models.CharField(blank=True, max_length=15)),
        migrations.AddField("run", "agent_fingerprint", models.CharField(blank=True, max_length=64)),
        migrations.AddField("run", "behind_the_set", models.BooleanField(default=False)),
        migrations.AddField("suite", "skips", models.PositiveIntegerField(default=0)),
        migrations.RunPython(fill_runs, migrations.RunPython.noop),
        migrations.RunPython(fill_last_verdicts, migrations.RunPython.noop),
        migrations.RunPython(fill_addresses, migrations.RunPython.noop),
    ]
