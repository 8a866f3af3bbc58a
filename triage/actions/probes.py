"""Testing a connection. A worker makes the call, from where runs will make theirs."""

from django.db import transaction

from triage.actions.audit import record
from triage.actions.jobs import Lease, enqueue, hold
from triage.actions.locks import lock
from triage.actions.run_notes import remember_tools
from triage.core.connections.slots import Urgency
from triage.core.errors import Conflict, InvalidInput
from triage.core.values import JsonObject
from triage.models.agents import Agent, AgentKind
from triage.models.people import Member, Role
from triage.models.probes import Probe
from triage.models.projects import Project
from triage.queries.judge import judge_of
from triage.queries.shares import lane_of


@transaction.atomic
def probe_agent(*, by: Member, agent: Agent, message: str, entry_state: JsonObject, tool_result: JsonObject) -> Probe:
    by.require(Role.ADMIN)
    if agent.is_canned:
        raise Conflict(f"{agent.name} answers from a file, so it has no connection to test.")
    if not message.strip():
        raise InvalidInput("Write a message for the agent.")
    forget_probe(by.project, lock(agent))
    probe = Probe.objects.create(
        project=by.project, agent=agent, message=message, entry_state=entry_state, tool_result=tool_result
    )
    enqueue("test_connection", probe.pk, lane=lane_of(agent, Urgency.TRY))
    record(by, "agent.tested", agent.name)
    return probe


@transaction.atomic
def probe_judge(*, by: Member) -> Probe:
    by.require(Role.ADMIN)
    if (judge := judge_of(lock(by.project))) is None:
        raise Conflict("There is no judge to test.")
    forget_probe(by.project, None)
    probe = Probe.objects.create(project=by.project)
    enqueue("test_connection", probe.pk)
    record(by, "judge.tested", judge.label)
    return probe


def forget_probe(project: Project, agent: Agent | None) -> None:
    """A test says nothing of a connection that has changed since. One still under way then stores nothing."""
    Probe.objects.filter(project=project, agent=agent).delete()


@transaction.atomic
def save_probe(lease: Lease, outcome: JsonObject) -> None:
    hold(lease)
    probe = Probe.objects.filter(pk=lease.subject)
    agent = Agent.objects.select_for_update(no_key=True).filter(pk__in=probe.values("agent")).first()
    takes = outcome.get("takes_fixtures")
    if not probe.update(outcome=outcome) or agent is None or takes is None:
        return
    if takes:
        remember_tools(agent, seen=outcome.get("fixture_tools", ()))
    if agent.kind == AgentKind.HTTP and not agent.live_in_run and agent.takes_fixtures != takes:
        agent.takes_fixtures = takes
        agent.save(update_fields=["takes_fixtures"])
        record(agent.project, "agent.takes_fixtures" if takes else "agent.found_live", agent.name)
