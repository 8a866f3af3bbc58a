"""Playing one worker's share of a run: many trials at once, saved as they end, so that another can carry on."""

import time
from collections.abc import Sequence
from contextlib import closing

from triage.actions.jobs import Lease
from triage.actions.shares import Dealt, deal, leave_run, take_share
from triage.actions.trials import begin_run, finish_run, save_trials
from triage.core.cases.case import CaseSpec
from triage.core.results.backend_trials import redacted_trial
from triage.core.results.grading import Grade
from triage.core.results.report import TrialResult
from triage.core.transcript import Transcript
from triage.jobs.agents import client_for, tools_address
from triage.jobs.judge import judge_for
from triage.jobs.leases import WORKER, NoRoom, check_stopping
from triage.jobs.registry import job
from triage.jobs.trial_cache import stored_trials
from triage.models.runs import Result, Run
from triage.models.shares import Share
from triage.queries.runs import results_of, run_catalogue
from triage.queries.sessions import redactor_for
from triage.queries.shares import TrialId, live_shares, unplayed
from triage.queries.trial_cache import cache_version
from triage.runner.cache import CacheKeys
from triage.runner.feed import Feed
from triage.runner.local import RunOptions
from triage.runner.stream import BATCH_SECONDS, stream_trials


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
    """What is left is an error, unless another worker is still at it."""
    if (run := begin_run(lease)) is None:
        return
    leave_run(lease, run, giving_up=True)
    if live_shares().filter(run=run).exists():
        return
    results = {result.pk: result for result in results_of(run)}
    error = Grade("error", note=cause)
    save_trials(lease, run, [(results[pk], TrialResult(number, error, Transcript())) for pk, number in unplayed(run)])
    finish_run(lease, run, list(results.values()))


@job(give_up=_give_up)
def play_run(lease: Lease) -> None:
    asked = Run.objects.select_related("agent").filter(pk=lease.subject).first()
    if asked is None or not asked.is_active:
        return
    if (share := take_share(lease, WORKER, asked.agent, asked)) is None:
        raise NoRoom
    results = list(results_of(asked))
    # It begins once it has a slot, since what the agent does meanwhile may show that it must not.
    while not (dealt := deal(lease, share, asked, holding=[], playing=0, spare=0)).slots and dealt.has_more:
        check_stopping()
        time.sleep(BATCH_SECONDS)
    run = begin_run(lease)
    if run is None:
        leave_run(lease, asked)
        return
    if dealt.trials or not leave_run(lease, run):
        _play(lease, share, run, results, dealt)
    finish_run(lease, run, results)


@job(give_up=_give_up)
def join_run(lease: Lease) -> None:
    """A further worker's share. Unlike the first, it waits in no lane."""
    play_run(lease)


def _play(lease: Lease, share: Share, run: Run, results: Sequence[Result], first: Dealt) -> None:
    by_id, by_key = {result.pk: result for result in results}, {result.key: result for result in results}
    options = _options(lease, run, results)
    agent = client_for(run.agent, options.catalogue)
    redactor = redactor_for(run.project)
    feed: Feed[tuple[CaseSpec, int]] = Feed()
    holding: set[TrialId] = set()

    def supply(dealt: Dealt) -> None:
        holding.update(dealt.trials)
        trials = [(by_id[pk].spec, number) for pk, number in dealt.trials]
        feed.supply(trials, limit=dealt.slots, has_more=dealt.has_more)
        if dealt.is_cancelled:
            # Trials in flight are still waited for, since they hold the agent's slots.
            holding.difference_update((by_key[case.id].pk, number) for case, number in feed.take_back())

    supply(first)
    began, ended, has_left = time.monotonic(), 0, False
    with closing(stream_trials(feed, agent, options, lambda *_: feed.done(), feed.hungry)) as batches:
        for batch in batches:
            if has_left:
                continue
            played = [(by_key[case.id], redacted_trial(trial, case, redactor)) for case, trial in batch]
            if played:
                save_trials(lease, run, played)
            holding.difference_update((result.pk, trial.number) for result, trial in played)
            check_stopping()
            ended += len(played)
            # When the first trial ends, the other slots are about to end theirs.
            pace = max(ended, share.slots_held) / (time.monotonic() - began) if ended else 0
            spare = int(pace * 2 * BATCH_SECONDS)
            supply(deal(lease, share, run, holding=sorted(holding), playing=feed.most_out, spare=spare))
            if not holding and not share.slots_wanted and leave_run(lease, run):
                has_left = True
                feed.close()
