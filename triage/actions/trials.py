"""A worker's writes while it plays a run. Each first proves that the worker still holds its lease."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import cast

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.jobs import Lease, hold
from triage.actions.known_failures import reconsider_marks
from triage.actions.locks import lock
from triage.actions.run_notes import note_trials
from triage.core.case import Severity
from triage.core.gate import Policy, Standing, case_verdict, decide
from triage.core.grading import Verdict
from triage.core.report import TrialResult, decision_entry
from triage.models.agents import Kind
from triage.models.cases import Case
from triage.models.runs import Result, Run, RunStatus, Trial


@transaction.atomic
def begin_run(lease: Lease) -> Run | None:
    """The job's run, unless it has ended meanwhile."""
    hold(lease)
    run = lock(Run(pk=lease.subject))
    if not run.is_active:
        return None
    run.status, run.started_at = RunStatus.RUNNING, run.started_at or timezone.now()
    run.save(update_fields=["status", "started_at"])
    return run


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
        result.verdict = _verdict(run, result)
        result.save(update_fields=["trial_verdicts", "verdict", "summary", "usages", "judges", "trials_cached"])
    run.trials_done += len(new)
    run.save(update_fields=["trials_done"])
    note_trials(run, [trial for _, trial in new])
    return True


def _verdict(run: Run, result: Result) -> str:
    verdicts = cast(list[Verdict], result.verdicts)
    if len(verdicts) < result.trials_planned and not (run.stops_at_failure and "fail" in verdicts):
        return ""
    return case_verdict(result.spec, verdicts, need_all=run.stops_at_failure)


@transaction.atomic
def finish_run(lease: Lease, run: Run, results: Sequence[Result]) -> None:
    """Decide the gate, once and for all. A case that is somehow unfinished counts as not run."""
    hold(lease)
    if lock(run).status != RunStatus.RUNNING:
        return
    standings = [
        Standing(r.spec, cast(Verdict, r.verdict or "error"), r.passes, r.verdicts.count("fail")) for r in results
    ]
    decision = decide(standings, Policy(timezone.now().date(), cast(Severity, run.block_at), run.min_score))
    run.results.filter(pk__in=[r.pk for r in results if r.key not in decision.blocking]).update(blocks=False)
    run.status, run.finished_at, run.gate = RunStatus.FINISHED, timezone.now(), decision.gate
    run.decision, run.counts = decision_entry(decision), dict(Counter(s.verdict for s in standings))
    run.save()
    if run.agent.kind != Kind.REPLAY:
        _copy_verdicts_to_cases(results)
    record(run.project, "run.finished", run.pk, gate=run.gate)
    reconsider_marks(run)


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
