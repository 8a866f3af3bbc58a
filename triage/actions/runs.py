"""Starting and cancelling runs. What a run will play is fixed when it is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.jobs import enqueue
from triage.actions.locks import lock
from triage.actions.run_notes import first_warnings
from triage.core.case import Case as Spec
from triage.core.errors import Conflict, InvalidInput
from triage.core.gate import DEFAULT_TRIALS, trials_to_run
from triage.core.summary import digests_of
from triage.core.text import counted
from triage.core.values import dumps
from triage.models.agents import Agent
from triage.models.cases import Case, State, Version
from triage.models.people import Member, Role
from triage.models.projects import Project
from triage.models.releases import Release
from triage.models.runs import Purpose, Result, Run, RunStatus
from triage.queries.agents import recorded_trials
from triage.queries.cases import cases_in_force
from triage.queries.releases import released_cases


class Planned(NamedTuple):
    version: Version
    #: What is played: the version's case, with any known-failure mark.
    spec: Spec


@dataclass(frozen=True)
class Plan:
    title: str
    cases: Sequence[Planned]
    release: Release | None = None
    whole_set: bool = False


def _marked(case: Case, version: Version) -> Planned:
    version.case = case
    mark = case.known_failing if version.pk == case.in_force_id else None
    return Planned(version, version.spec.replace(known_failing=mark))


def plan_in_force(project: Project) -> Plan:
    cases = [_marked(case, case.in_force) for case in cases_in_force(project) if case.in_force]
    return Plan("Cases in force", cases, whole_set=True)


def plan_newest(cases: Sequence[Case]) -> Plan:
    """These cases at their newest versions, drafts too."""
    distinct = list(dict.fromkeys(cases))
    title = distinct[0].key if len(distinct) == 1 else counted(len(distinct), "case")
    return Plan(title, [_marked(case, case.latest) for case in distinct])


def plan_release(release: Release) -> Plan:
    versions = {version.case.key: version for version in release.versions.select_related("case")}
    cases = [Planned(versions.get(spec.id) or versions[spec.parent], spec) for spec in released_cases(release)]
    return Plan(f"Release {release.name}", cases, release, whole_set=True)


def start_run(
    *,
    by: Member,
    agent: Agent,
    plan: Plan,
    trials: int = DEFAULT_TRIALS,
    block_at: str = "medium",
    min_score: float | None = None,
) -> Run:
    by.require(Role.AUTHOR)
    return queue_run(by=by, agent=agent, plan=plan, trials=trials, block_at=block_at, min_score=min_score)


@transaction.atomic
def queue_run(
    *,
    by: Member | None,
    agent: Agent,
    plan: Plan,
    trials: int,
    purpose: Purpose = Purpose.REGULAR,
    block_at: str = "medium",
    min_score: float | None = None,
) -> Run:
    """`by` is None for a run that starts by itself."""
    if not plan.cases:
        raise InvalidInput("No case is selected, so there is nothing to run.")
    if gaps := [f"{spec.id} cannot be run: {gap}." for _, spec in plan.cases for gap in spec.gaps]:
        raise InvalidInput(*gaps)
    results = [_result(p, trials_to_run(p.spec, trials) if purpose == Purpose.REGULAR else trials) for p in plan.cases]
    if (recorded := recorded_trials(agent)) is not None:
        for result in results:
            result.trials_planned = recorded.get(result.key, 1)  # with no line, the one trial is an error
    run = Run.objects.create(
        project=agent.project,
        agent=agent,
        agent_label=agent.label,
        on_current_agent=agent.is_current,
        agent_is_live=agent.is_live,
        warnings=first_warnings(agent),
        title=plan.title,
        purpose=purpose,
        release=plan.release,
        whole_set=plan.whole_set,
        block_at=block_at,
        min_score=min_score,
        trials_planned=sum(result.trials_planned for result in results),
        started_by=by.user if by else None,
    )
    for result in results:
        result.run = run
    Result.objects.bulk_create(results, batch_size=500)
    # One lane for each agent is what keeps its concurrency limit across all workers.
    enqueue("play_run", run.pk, lane=f"agent-{agent.pk}")
    record(by or agent.project, "run.started", run.pk, agent=agent.label, purpose=purpose, cases=len(results))
    return run


def _result(planned: Planned, trials: int) -> Result:
    version, spec = planned
    body = dumps(spec.replace(known_failing=None).to_json())
    return Result(
        case_id=version.case_id,
        version=version,
        key=spec.id,
        body="" if version.state != State.DRAFT and body == version.body else body,
        fingerprint=spec.fingerprint,
        digests=digests_of(spec),
        parent=spec.parent,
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
