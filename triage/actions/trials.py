"""A worker's writes while it plays a run. Each first proves that the worker still holds its lease."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import cast

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.jobs import Lease, hold
from triage.actions.known_failures import reconsider_marks
from triage.actions.locks import lock
from triage.actions.run_notes import note_trials
from triage.core.cases.case import Severity
from triage.core.results.columns import RunColumns
from triage.core.results.comparison import DEFAULT_JUMP_PERCENT, compare, with_jumps
from triage.core.results.gate import GateDecision, Policy, as_rerun, case_verdict, decide
from triage.core.results.grading import Verdict
from triage.core.results.report import TrialResult, decision_entry
from triage.core.results.summary import Summary
from triage.models.agents import AgentKind
from triage.models.cases import Case
from triage.models.run_digests import RunDigest
from triage.models.runs import Result, Run, RunStatus, Trial
from triage.queries.comparisons import baseline_for, summaries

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
    if run.scheduled and not run.live and run.status == RunStatus.QUEUED and not run.agent.takes_fixtures:
        _call_off(run)
        return None
    run.status, run.started_at = RunStatus.RUNNING, run.started_at or timezone.now()
    run.save(update_fields=["status", "started_at"])
    return run


def _call_off(run: Run) -> None:
    """While it waited its turn, the agent turned out to be live. Only a person may start a run on it now."""
    run.status, run.finished_at, run.warnings = RunStatus.CANCELLED, timezone.now(), [run.agent.warning]
    run.save(update_fields=["status", "finished_at", "warnings"])
    record(run.project, "run.cancelled", run.pk, scheduled=True)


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
    run.trials_done += len(new)
    run.trials_cached += sum(trial.cached for _, trial in new)
    run.save(update_fields=["trials_done", "trials_cached"])
    note_trials(run, [trial for _, trial in new])
    return True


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
    conclude_run(run, results)
    if run.agent.kind != AgentKind.REPLAY:
        _copy_verdicts_to_cases(results)
    record(run.project, "run.finished", run.pk, gate=run.gate, **({"scheduled": True} if run.scheduled else {}))
    reconsider_marks(run)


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
    counts = {str(kind): count for kind, count in found.counts.items()}
    run.totals["since_baseline"] = counts | {"jumps": len({jump.id for jump in found.jumps})}
    gated = decision if limit is None else with_jumps(decision, found)
    run.jumped = gated is not decision
    return gated


def _copy_verdicts_to_cases(results: Sequence[Result]) -> None:
    ids: dict[str, list[int]] = defaultdict(list)
    for result in results:
        if result.key == result.case.key:
            ids[result.verdict].append(result.case_id)
    # Locked in one order, so that two runs ending together cannot deadlock.
    cases = Case.objects.filter(pk__in=[result.case_id for result in results])
    list(cases.select_for_update(no_key=True).order_by("id").values_list("id"))
    for verdict, case_ids in ids.items():
        Case.objects.filter(pk__in=case_ids).update(last_verdict=verdict)
