"""A worker's writes while it plays a run. Each first proves that the worker still holds its lease."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import cast

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.jobs import Lease, hold
from triage.actions.known_failures import reconsider_marks
from triage.actions.last_results import copy_last_verdicts
from triage.actions.locks import lock
from triage.actions.run_notes import note_tools, note_trials
from triage.core.cases.case import Severity
from triage.core.results.columns import RunColumns
from triage.core.results.comparison import DEFAULT_JUMP_PERCENT, compare, since_baseline, with_jumps
from triage.core.results.families import WORST_FIRST
from triage.core.results.gate import GateDecision, Policy, as_rerun, case_verdict, decide
from triage.core.results.grading import Verdict
from triage.core.results.report import TrialResult, decision_entry
from triage.core.results.summary import Summary, rule_digests
from triage.core.text import shorten
from triage.models.run_digests import RunDigest
from triage.models.runs import Purpose, Result, Run, RunStatus, Trial
from triage.queries.comparisons import baseline_for, summaries
from triage.queries.real_tools import admission_warning
from triage.queries.runs import telling_trial

_FILLED_BY_TRIALS = (
    "trial_verdicts", "verdict", "summary", "usages", "judges", "trials_cached", "flaky", "passes_an_outage",
)  # fmt: skip


@transaction.atomic
def begin_run(lease: Lease) -> Run | None:
    """The job's run, unless it has ended meanwhile."""
    hold(lease)
    run = lock(Run(pk=lease.subject))
    if not run.is_active:
        return None
    if run.status == RunStatus.QUEUED and (warning := _unsafe_by_itself(run)):
        _call_off(run, warning)
        return None
    run.status, run.started_at = RunStatus.RUNNING, run.started_at or timezone.now()
    run.save(update_fields=["status", "started_at"])
    return run


def _unsafe_by_itself(run: Run) -> str:
    if run.live or run.started_by_id:
        return ""
    if run.purpose == Purpose.ADMISSION:
        return admission_warning(run.agent, run.results.get().spec)
    return run.agent.warning if run.scheduled or run.purpose == Purpose.CONFIRMATION else ""


def _call_off(run: Run, warning: str) -> None:
    """While it waited its turn, the agent changed or turned out to be live. Only a person may start a run on it now."""
    run.status, run.finished_at, run.warnings = RunStatus.CANCELLED, timezone.now(), [warning]
    run.save(update_fields=["status", "finished_at", "warnings"])
    record(run.project, "run.cancelled", run.pk, scheduled=run.scheduled)


@transaction.atomic
def save_trials(lease: Lease, run: Run, played: Sequence[tuple[Result, TrialResult]]) -> bool:
    """Store finished trials, each once. False if the run was cancelled, and nothing was stored."""
    hold(lease, progressed=bool(played))
    if not Run.objects.select_for_update(no_key=True).filter(pk=run.pk, status=RunStatus.RUNNING).exists():
        return False
    new = [(result, trial) for result, trial in played if str(trial.number) not in result.trial_verdicts]
    if not new:
        return True
    Trial.objects.bulk_create([result.take(trial) for result, trial in new], batch_size=200)
    for result in dict.fromkeys(result for result, _ in new):
        result.settle(_verdict(run, result))
        result.save(update_fields=_FILLED_BY_TRIALS)
        note_verdict(result)
    run.trials_done += len(new)
    run.trials_cached += sum(trial.cached for _, trial in new)
    run.save(update_fields=["trials_done", "trials_cached"])
    note_trials(run, [trial for _, trial in new])
    note_tools(run, [trial for _, trial in new])
    return True


def note_verdict(result: Result) -> None:
    """Once a result and its trials are stored: give a verdict other than a pass its reason, and tell its case."""
    if result.verdict in ("", "pass"):
        return
    if len(set(result.verdicts)) > 1 and (trial := telling_trial(result)) and trial.grade.summary:
        result.summary = shorten(trial.grade.summary, 200)
        result.save(update_fields=["summary"])
    if result.parent:
        worse = WORST_FIRST[: WORST_FIRST.index(cast(Verdict, result.verdict))]
        case = Result.objects.filter(run=result.run_id, key=result.parent, parent="")
        case.exclude(variants_verdict__in=worse).update(variants_verdict=result.verdict)


def _verdict(run: Run, result: Result) -> str:
    verdicts = cast(list[Verdict], result.verdicts)
    if len(verdicts) < result.trials_planned and not (run.stops_at_failure and "fail" in verdicts):
        return ""
    return case_verdict(result.spec, verdicts, need_all=run.stops_at_failure)


@transaction.atomic
def finish_run(lease: Lease, run: Run, results: Sequence[Result]) -> None:
    """Decide the gate, once and for all."""
    hold(lease)
    if lock(run).status != RunStatus.RUNNING:
        return
    settle_rules(run, results)
    conclude_run(run, results)
    if not run.agent.is_canned:
        copy_last_verdicts(run.project, run.project.cases.filter(pk__in=run.results.values("case")))
    record(run.project, "run.finished", run.pk, gate=run.gate, **({"scheduled": True} if run.scheduled else {}))
    reconsider_marks(run)


def settle_rules(run: Run, results: Sequence[Result]) -> None:
    """Give each house rule its verdict, from what was stored with the cases' trials."""
    rules = [result for result in results if result.house_rule]
    if not rules:
        return
    trials = Trial.objects.filter(result__run=run).order_by("result", "number")
    stored = list(trials.values_list("result__key", "number", "rules_json"))
    for rule in rules:
        subject = {one.key: one for one in results if not one.house_rule and rule.key not in one.spec.exempt_from}
        faults: list[tuple[str, int, Verdict]] = []
        for key, number, grades in stored:
            if key in subject and (grades is None or rule.key in grades):
                faults.append((key, number, grades[rule.key]["verdict"] if grades else "indeterminate"))
        rule.settle_rule(faults, checked=sum(len(one.trial_verdicts) for one in subject.values()))
        rule.digests = rule_digests(rule.spec, [one.fingerprint for one in subject.values()])
        rule.save(update_fields=["verdict", "summary", "faults", "trials_checked", "digests"])


def conclude_run(run: Run, results: Sequence[Result]) -> None:
    """Store the gate and every figure that the run's page shows, so that the page reads no trial."""
    standings = [result.standing for result in results]
    run.add_up(results)
    decision = decide(standings, Policy(timezone.now().date(), cast(Severity, run.block_at), run.min_score))
    now = [result.summarised(run.judge_label) for result in results]
    store_columns(run, results)
    decision = as_rerun(decision) if run.rerun_of_id else _against_baseline(run, now, decision)
    run.results.filter(pk__in=[r.pk for r in results if r.key not in decision.blocking]).update(blocks=False)
    run.status, run.finished_at = RunStatus.FINISHED, timezone.now()
    run.gate, run.decision = decision.gate, decision_entry(decision)
    run.save()


def store_columns(run: Run, results: Sequence[Result]) -> None:
    columns = RunColumns.of({result.pk: result.summarised() for result in results})
    RunDigest.objects.create(run=run, results=asdict(columns))


def _against_baseline(run: Run, now: Sequence[Summary], decision: GateDecision) -> GateDecision:
    run.baseline, limit = baseline_for(run), run.max_jump_percent
    if run.baseline is None:
        return decision
    found = compare(summaries(run.baseline), now, DEFAULT_JUMP_PERCENT if limit is None else limit)
    run.totals["since_baseline"] = since_baseline(found)
    gated = decision if limit is None else with_jumps(decision, found)
    run.jumped = gated is not decision
    return gated
