"""Playing a run: many trials at once, saved as they end, so that a new worker can carry on from there."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from triage.actions.jobs import Lease
from triage.actions.trials import begin_run, finish_run, save_trials
from triage.core.cases.case import CaseSpec
from triage.core.results.backend_trials import redacted_trial
from triage.core.results.grading import Grade
from triage.core.results.report import TrialResult
from triage.core.transcript import Transcript
from triage.jobs.agents import client_for, tools_address
from triage.jobs.judge import judge_for
from triage.jobs.leases import check_stopping
from triage.jobs.registry import job
from triage.jobs.trial_cache import stored_trials
from triage.models.runs import Result, Run
from triage.queries.runs import results_of, run_catalogue
from triage.queries.sessions import redactor_for
from triage.queries.trial_cache import cache_version
from triage.runner.cache import CacheKeys
from triage.runner.local import RunOptions
from triage.runner.stream import stream_trials


class _Remaining:
    """The trials that have no stored result, drawn one at a time while they are still wanted."""

    def __init__(self, run: Run, results: Sequence[Result]) -> None:
        self._stops_at_failure = run.stops_at_failure
        self._failed: set[str] = set()
        self.cancelled = False
        self.trials = [
            (result.spec, number)
            for result in results
            for number in range(1, result.trials_planned + 1)
            if not result.verdict and str(number) not in result.trial_verdicts
        ]

    def __iter__(self) -> Iterator[tuple[CaseSpec, int]]:
        return (trial for trial in self.trials if not self.cancelled and trial[0].id not in self._failed)

    def note(self, case: CaseSpec, trial: TrialResult) -> None:
        if self._stops_at_failure and trial.grade.verdict == "fail":
            self._failed.add(case.id)


def _options(lease: Lease, run: Run, results: Sequence[Result]) -> RunOptions:
    catalogue, version = run_catalogue(run), cache_version(run.agent) if run.use_cache else ""
    return RunOptions(
        concurrency=1 if run.stops_at_failure else run.agent.concurrency,
        timeout=run.agent.timeout,
        catalogue=catalogue,
        tools_address=tools_address(run.agent),
        judge=judge_for(lease, run),
        cache=stored_trials(results, CacheKeys(version, catalogue)) if version else None,
        agent_version=version,
        live=run.live,
        tools_backend=run.agent.tools_backend,
        rules=[result.spec for result in results if result.house_rule],
    )


def _give_up(lease: Lease, cause: str) -> None:
    if run := begin_run(lease):
        results = {result.key: result for result in results_of(run)}
        unplayed = _Remaining(run, list(results.values())).trials
        error = Grade("error", note=cause)
        save_trials(lease, run, [(results[case.id], TrialResult(n, error, Transcript())) for case, n in unplayed])
        finish_run(lease, run, list(results.values()))


@job(give_up=_give_up)
def play_run(lease: Lease) -> None:
    if (run := begin_run(lease)) is None:
        return
    results = {result.key: result for result in results_of(run)}
    remaining = _Remaining(run, list(results.values()))
    options = _options(lease, run, list(results.values()))
    agent = client_for(run.agent, options.catalogue)
    redactor = redactor_for(run.project)
    with closing(stream_trials(remaining, agent, options, remaining.note)) as batches:
        for batch in batches:
            played = [(results[case.id], redacted_trial(trial, case, redactor)) for case, trial in batch]
            # After a cancel, trials in flight are waited for: the agent's next run must not overlap them.
            remaining.cancelled = not save_trials(lease, run, played)
            check_stopping()
    finish_run(lease, run, list(results.values()))
