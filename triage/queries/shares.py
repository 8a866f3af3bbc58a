"""Who is playing what, and what a run that has not started waits for."""

from collections.abc import Collection

from django.db.models import QuerySet
from django.utils import timezone

from triage.core.connections.slots import Urgency
from triage.core.text import counted
from triage.models.agents import Agent, AgentKind
from triage.models.jobs import PLAY_RUN, Job
from triage.models.runs import Run
from triage.models.shares import Share

#: A result's id, and the number of one of its trials.
TrialId = tuple[int, int]


def live_shares() -> QuerySet[Share]:
    return Share.objects.filter(until__gte=timezone.now())


def has_a_fixed_address(agent: Agent) -> bool:
    """Only one job at a time can listen there."""
    return agent.kind == AgentKind.HTTP and bool(agent.shape.mcp_port)


def lane_of(agent: Agent, urgency: Urgency) -> str:
    if urgency is Urgency.SUITE or has_a_fixed_address(agent):
        return f"agent-{agent.pk}"
    return f"agent-{agent.pk}-{urgency.name.lower()}"


def unplayed(run: Run, taken: Collection[TrialId] = (), most: int | None = None) -> list[TrialId]:
    """The first trials that have no stored result, and are not among those taken."""
    unsettled = run.results.filter(verdict="", house_rule=False).order_by("id")
    rows = unsettled.values_list("id", "trials_planned", "trial_verdicts")
    found = []
    for result_id, planned, stored in rows if most is None else rows[: most + len(taken)]:
        for number in range(1, planned + 1):
            if str(number) not in stored and (result_id, number) not in taken:
                found.append((result_id, number))
        if most is not None and len(found) >= most:
            break
    return found[:most]


def waiting_for(run: Run) -> str:
    """A sentence, or "" if the run is being played or has ended."""
    if not run.is_active:
        return ""
    shares = list(live_shares().filter(agent=run.agent_id).order_by("-slots_held"))
    own = [share for share in shares if share.run_id == run.pk]
    if any(share.slots_held for share in own):
        return ""
    job = Job.objects.filter(name=PLAY_RUN, subject=run.pk).first()
    ahead = [share for share in shares if share.run_id != run.pk]
    if any(share.slots_wanted for share in own) and ahead:
        limit = f"{run.agent.name} takes {counted(run.agent.concurrency, 'trial')} at a time"
        return f"Waiting for a free slot: {limit}, and is busy with {_work_of(ahead[0])}."
    if job and not own:
        for share in ahead:
            if share.job.lane == job.lane:
                return f"Waiting for {_work_of(share)}, which was asked of the same agent first."
    if not own and job and job.lease_until and job.lease_until > timezone.now():
        return ""  # it is being set up, or its gate is being decided
    return "Waiting for a worker that has room for it."


def _work_of(share: Share) -> str:
    return f"run #{share.run_id}" if share.run_id else "a test of its connection"
