"""What a run learns about its agent and its judge while it is played."""

from collections.abc import Iterable, Sequence

from django.db import transaction

from triage.actions.jobs import Lease, hold
from triage.actions.locks import lock
from triage.core.results.report import TrialResult
from triage.core.transcript import Routing
from triage.models.agents import Agent, AgentKind
from triage.models.runs import Run

_MOST = 10
_CANNED = {
    AgentKind.REPLAY.value: "The replies came from a script, so this run tests the wiring and not an agent.",
    AgentKind.RECORDED.value: "These are recorded transcripts. No agent was called.",
}


def first_warnings(agent: Agent) -> list[str]:
    return [_CANNED[agent.kind]] if agent.is_canned else []


@transaction.atomic
def note_judge(lease: Lease, run: Run, label: str) -> None:
    """A run that is taken up again after the judge was changed names both."""
    hold(lease)
    run.judge_label = lock(Run(pk=run.pk)).judge_label
    if label not in run.judge_label:
        run.judge_label = ", ".join(filter(None, (run.judge_label, label)))
        run.save(update_fields=["judge_label"])


@transaction.atomic
def note_warning(lease: Lease, run: Run, warning: str) -> None:
    hold(lease)
    run.warnings = _merged(lock(Run(pk=run.pk)).warnings, [warning])
    run.save(update_fields=["warnings"])


def note_trials(run: Run, trials: Sequence[TrialResult]) -> None:
    """Call it in the transaction that stores them."""
    grades, uses = [trial.grade for trial in trials], {trial.used_fixtures for trial in trials}
    before = _notes_of(run)
    for grade in grades:
        run.model_versions = _merged(run.model_versions, grade.models)
        run.judge_versions = _merged(run.judge_versions, (finding.judge for finding in grade.findings))
        run.warnings = _merged(run.warnings, grade.warnings)
    if False in uses:
        run.agent_is_live = True
    changed = [name for name, value in _notes_of(run).items() if value != before[name]]
    if changed:
        run.save(update_fields=changed)
    _note_fixture_use(run.agent, uses)


def note_tools(run: Run, trials: Sequence[TrialResult]) -> None:
    """Remember which tools the agent took from fixtures."""
    if run.live or run.agent.kind != AgentKind.HTTP:
        return
    unchanged = Agent.objects.filter(pk=run.agent_id, url=run.agent.url, version=run.agent.version)
    if (agent := unchanged.select_for_update(no_key=True).first()) is None:
        return
    for trial in trials:
        if not trial.cached and trial.used_fixtures is not False:
            remember_tools(agent, seen=trial.fixture_tools, routing=trial.transcript.routing)


def remember_tools(agent: Agent, *, seen: Iterable[str], routing: Routing | None = None) -> None:
    """The agent's row must be locked. A tool that its adapter says it does not route is forgotten."""
    fixture_tools = sorted(filter((routing or Routing()).shows, {*agent.fixture_tools, *seen}))
    if fixture_tools != agent.fixture_tools:
        agent.fixture_tools = fixture_tools
        agent.save(update_fields=["fixture_tools"])


def _notes_of(run: Run) -> dict[str, object]:
    return {
        "model_versions": run.model_versions,
        "judge_versions": run.judge_versions,
        "warnings": run.warnings,
        "agent_is_live": run.agent_is_live,
    }


def _merged(known: list[str], more: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (*known, *more))))[:_MOST]


def _note_fixture_use(agent: Agent, uses: set[bool | None]) -> None:
    """One call that went round the fixtures outweighs any number that did not."""
    same_address = Agent.objects.filter(pk=agent.pk, url=agent.url, kind=AgentKind.HTTP)
    if False in uses:
        same_address.filter(live_in_run=False).update(takes_fixtures=False, live_in_run=True)
    elif True in uses:
        same_address.filter(takes_fixtures=None).update(takes_fixtures=True)
