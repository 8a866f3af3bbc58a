"""Starting and cancelling runs. What a run will play is fixed when it is asked for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.jobs import enqueue
from triage.actions.locks import lock
from triage.actions.plans import Planned, RunPlan, plan_in_force, plan_newest, plan_release, plan_rerun
from triage.actions.prepared_rows import PreparedRows, still_exist
from triage.actions.progress import UNWATCHED, Progress
from triage.actions.run_notes import first_warnings
from triage.core.errors import Conflict, InvalidInput
from triage.core.results.gate import DEFAULT_TRIALS, trials_to_run
from triage.core.results.summary import digests_of
from triage.core.values import dumps
from triage.models.agents import Agent, AgentKind
from triage.models.cases import State, Version
from triage.models.jobs import PLAY_RUN
from triage.models.people import Member, Role
from triage.models.runs import Purpose, Result, Run, RunStatus
from triage.queries.agents import recorded_trials
from triage.queries.gate import versions_in_force
from triage.queries.shares import lane_of
from triage.queries.trial_cache import cache_version

__all__ = [
    "Planned",
    "RunPlan",
    "accept_jumps",
    "cancel_run",
    "plan_in_force",
    "plan_newest",
    "plan_release",
    "planned_result",
    "queue_run",
    "rerun_failed",
    "start_run",
]  # fmt: skip

_NO_CACHE = "The cache was not used: it needs an agent that is really called, and has a version."


def start_run(
    *,
    by: Member,
    agent: Agent,
    plan: RunPlan,
    trials: int = DEFAULT_TRIALS,
    block_at: str | None = None,
    min_score: float | None = None,
    cache: bool = False,
    progress: Progress = UNWATCHED,
) -> Run:
    """With no `block_at`, it blocks at the project's bar."""
    by.require(Role.AUTHOR)
    prepared = prepare_run(agent, plan, trials, progress=progress)
    with progress.step():
        run = store_run(by, prepared, block_at=block_at or by.project.block_at, min_score=min_score, cache=cache)
        progress.keep(runs=[run.pk])
    return run


def rerun_failed(*, by: Member, run: Run, progress: Progress = UNWATCHED) -> Run:
    """On the agent as it is now, and never from the cache."""
    by.require(Role.AUTHOR)
    plan = plan_rerun(run)
    return start_run(
        by=by, agent=run.agent, plan=plan, trials=run.trials_asked, block_at=run.block_at, progress=progress
    )


def queue_run(
    *,
    by: Member | None,
    agent: Agent,
    plan: RunPlan,
    trials: int,
    purpose: Purpose = Purpose.REGULAR,
    block_at: str = "medium",
    min_score: float | None = None,
    cache: bool = False,
) -> Run:
    """`by` is None for a run that starts by itself."""
    return store_run(by, prepare_run(agent, plan, trials, purpose), block_at=block_at, min_score=min_score, cache=cache)


@dataclass(frozen=True)
class PreparedRun:
    """All that is slow about starting a run, worked out. None of it is stored yet."""

    agent: Agent
    plan: RunPlan
    trials_asked: int
    purpose: Purpose
    #: The agent's file that the trials were counted from.
    agent_file: int | None
    behind_the_set: bool
    trials_planned: int
    results: PreparedRows


def prepare_run(
    agent: Agent, plan: RunPlan, trials: int, purpose: Purpose = Purpose.REGULAR, progress: Progress = UNWATCHED
) -> PreparedRun:
    """For a large run, call it with no transaction open."""
    _check(plan, agent)
    agent_file = _file_of(agent)
    counts = _trial_counts(plan.cases, recorded_trials(agent), trials, purpose)
    cases = progress.counting("Preparing the cases and their variants", plan.cases)
    results = (planned_result(planned, count, live=plan.live) for planned, count in zip(cases, counts, strict=True))
    rows = PreparedRows(Result, results, "run_id")
    return PreparedRun(agent, plan, trials, purpose, agent_file, _is_behind(plan), sum(counts), rows)


def _file_of(agent: Agent) -> int | None:
    """Changes when a recording is replaced, since all its rows are then made anew."""
    return agent.canned.order_by("-id").values_list("id", flat=True).first()


@transaction.atomic
def store_run(by: Member | None, prepared: PreparedRun, *, block_at: str, min_score: float | None, cache: bool) -> Run:
    """The run, all its cases and its job appear together."""
    agent, plan, purpose = prepared.agent, prepared.plan, prepared.purpose
    _check_still_stands(prepared)
    if purpose == Purpose.REGULAR:
        agent.refresh_from_db()  # the run must name the version that it will call
        agent.require_in_use()
    use_cache = cache and purpose == Purpose.REGULAR and not plan.live and bool(cache_version(agent))
    run = Run.objects.create(
        project=agent.project,
        agent=agent,
        agent_label=agent.label,
        on_current_agent=agent.is_current and not plan.live,
        agent_is_live=agent.is_live or plan.live,
        warnings=first_warnings(agent) + ([_NO_CACHE] if cache and not use_cache else []),
        title=plan.title,
        purpose=purpose,
        release=plan.release,
        whole_set=plan.whole_set,
        behind_the_set=prepared.behind_the_set,
        agent_fingerprint=agent.fingerprint,
        suite=plan.suite,
        scheduled=bool(plan.suite) and by is None,
        live=plan.live,
        use_cache=use_cache,
        rerun_of=plan.rerun_of,
        block_at=block_at,
        min_score=min_score,
        max_jump_percent=plan.suite.max_jump_percent if plan.suite else None,
        trials_asked=prepared.trials_asked,
        trials_planned=prepared.trials_planned,
        started_by=by.user if by else None,
    )
    prepared.results.insert(run.pk)
    enqueue(PLAY_RUN, run.pk, lane=lane_of(agent, run.urgency))
    facts = {"agent": agent.label, "purpose": purpose, "cases": len(plan.cases)} | ({"live": True} if plan.live else {})
    record(by or agent.project, "run.started", run.pk, **facts)
    return run


def _check_still_stands(prepared: PreparedRun) -> None:
    agent = prepared.agent
    if not still_exist(Version, [version.pk for version, _ in prepared.plan.cases]):
        raise Conflict("A case was purged while the run was being prepared. Start it again.")
    if not still_exist(Agent, [agent.pk]) or _file_of(agent) != prepared.agent_file:
        raise Conflict(f"{agent.name} was changed while the run was being prepared. Start it again.")


def _is_behind(plan: RunPlan) -> bool:
    if not plan.release or not plan.whole_set:
        return False
    return {version.pk for version, _ in plan.cases} != versions_in_force(plan.release.project)


def _check(plan: RunPlan, agent: Agent) -> None:
    agent.require_in_use()
    if not plan.cases:
        raise InvalidInput("No case is selected, so there is nothing to run.")
    if all(spec.house_rule for _, spec in plan.cases):
        raise InvalidInput("No case is selected. A house rule is checked on the trials of cases, and has none itself.")
    if gaps := [f"{spec.id} cannot be run: {gap}." for _, spec in plan.cases for gap in spec.gaps]:
        raise InvalidInput(*gaps)
    if twice := [key for key, count in Counter(spec.id for _, spec in plan.cases).items() if count > 1]:
        raise InvalidInput(f"{twice[0]} is the id both of a case and of another case's variant. Retire one of them.")
    if plan.live and agent.kind != AgentKind.HTTP:
        raise InvalidInput(f"{agent.name} has no tools of its own, so it cannot be run live.")


def _trial_counts(
    cases: Sequence[Planned], recorded: dict[str, int] | None, trials: int, purpose: Purpose
) -> list[int]:
    def count(planned: Planned) -> int:
        if planned.spec.house_rule:
            return 0
        if recorded is not None:
            return recorded.get(planned.spec.id, 1)  # with no line, the one trial is an error
        return trials_to_run(planned.spec, trials) if purpose == Purpose.REGULAR else trials

    return [count(planned) for planned in cases]


def planned_result(planned: Planned, trials: int, *, live: bool = False) -> Result:
    """A case's row in a run, not yet saved."""
    version, spec = planned
    body = dumps(spec.replace(known_failing=None).to_json())
    return Result(
        case_id=version.case_id,
        version=version,
        key=spec.id,
        body="" if version.state != State.DRAFT and body == version.body else body,
        fingerprint=spec.fingerprint,
        digests=digests_of(spec) | ({"fixtures": "live"} if live else {}),
        parent=spec.parent,
        house_rule=spec.house_rule,
        severity=spec.severity,
        bucket=spec.bucket or "",
        is_safety=bool(spec.safety),
        intent=spec.intent,
        known_failing=spec.known_failing.to_json() if spec.known_failing else None,
        trials_planned=trials,
    )


@transaction.atomic
def cancel_run(*, by: Member, run: Run) -> None:
    """A cancelled run keeps the trials that it finished, and has no gate."""
    by.require(Role.AUTHOR)
    if not lock(run).is_active:
        raise Conflict(f"This run is {run.status} already.")
    run.status, run.finished_at = RunStatus.CANCELLED, timezone.now()
    run.save(update_fields=["status", "finished_at"])
    record(by, "run.cancelled", run.pk)


@transaction.atomic
def accept_jumps(*, by: Member, run: Run) -> None:
    """Later runs are measured against this one. Its own gate stays red."""
    by.require(Role.REVIEWER)
    if not lock(run).jumped or run.jumps_accepted:
        raise Conflict("This run has no jump that waits to be accepted.")
    run.jumps_accepted = True
    run.save(update_fields=["jumps_accepted"])
    record(by, "run.jumps_accepted", run.pk)
