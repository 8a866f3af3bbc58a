import asyncio

from triage.actions.jobs import Lease
from triage.actions.probes import save_probe
from triage.core.cases.case import CaseSpec
from triage.core.values import JsonObject
from triage.jobs.agents import connected_client, tools_address
from triage.jobs.judge import judge_client
from triage.jobs.registry import job
from triage.models.agents import Agent
from triage.models.probes import Probe
from triage.queries.judge import judge_of
from triage.queries.tools import project_catalogue
from triage.runner.probe import probe_agent, probe_judge


def _give_up(lease: Lease, cause: str) -> None:
    save_probe(lease, {"error": cause})


@job(give_up=_give_up, attempts=1)  # the agent may be live, so nothing is sent to it twice
def test_connection(lease: Lease) -> None:
    probe = Probe.objects.select_related("agent", "project").filter(pk=lease.subject, outcome=None).first()
    if probe and probe.agent:
        save_probe(lease, _try_agent(probe, probe.agent))
    elif probe and (judge := judge_of(probe.project)):
        save_probe(lease, asyncio.run(probe_judge(judge_client(judge))))


def _try_agent(probe: Probe, agent: Agent) -> JsonObject:
    catalogue = project_catalogue(probe.project)
    client = connected_client(agent, catalogue)
    case = CaseSpec(id="connection-test", input=probe.message, entry_state=probe.entry_state)
    return asyncio.run(probe_agent(client, case, probe.tool_result, agent.timeout, tools_address(agent), catalogue))
