"""A whole run in this process, with no server and no database."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from contextlib import aclosing, nullcontext
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from triage.clients.agents import AgentClient
from triage.clients.http_agent import HttpAgent
from triage.clients.python_agent import PythonAgent, load_function
from triage.clients.tools_backend import LONGEST_WAIT, ToolsBackend
from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.quality.decoys import passes_an_outage
from triage.core.results.gate import DEFAULT_TRIALS, trials_to_run
from triage.core.results.report import CaseResult, TrialResult
from triage.formats.chat.recorded import Recording
from triage.runner.cache import CacheKeys, Memory, TrialCache
from triage.runner.fixture_server import ToolsAddress, serve_fixtures
from triage.runner.house_rules import with_rules
from triage.runner.opinions import needs_opinion, with_opinions
from triage.runner.slots import in_slots
from triage.runner.trials import DEFAULT_TIMEOUT, Player, grade_recorded

if TYPE_CHECKING:
    from triage.clients.judge import JudgeClient

DEFAULT_CONCURRENCY = 8
#: An agent that connects to a fixed MCP address as it starts can only be started after the run.
SECONDS_TO_START = 60


@dataclass(frozen=True)
class RunOptions:
    trials: int = DEFAULT_TRIALS
    concurrency: int = DEFAULT_CONCURRENCY
    timeout: float = DEFAULT_TIMEOUT
    catalogue: Catalogue = field(default_factory=dict)
    tools_address: ToolsAddress = field(default_factory=ToolsAddress)
    judge: "JudgeClient | None" = None
    cache: TrialCache | None = None
    #: Names the agent and its version. Without it nothing says when a reply is stale, so the cache is not used.
    agent_version: str = ""
    #: The agent gets no `tools_url`, and calls its real tools. The cache is not used.
    live: bool = False
    #: The URL of the tools that answer look-ups which find no fixture.
    tools_backend: str = ""
    #: The house rules, which are checked on every trial.
    rules: Sequence[CaseSpec] = ()

    @property
    def backend(self) -> ToolsBackend | None:
        """It gets half a reply's time at most, so that a slow one leaves a gap and not an agent that timed out."""
        return ToolsBackend(self.tools_backend, min(LONGEST_WAIT, self.timeout / 2)) if self.tools_backend else None

    @property
    def memory(self) -> Memory | None:
        if self.cache is None or self.live or not self.agent_version.strip():
            return None
        return Memory(self.cache, CacheKeys(self.agent_version, self.catalogue), bool(self.tools_backend))


def agent_from(reference: str) -> AgentClient:
    """An agent from a URL or `module:function`."""
    if reference.lower().startswith(("http://", "https://")):
        return HttpAgent(reference)
    return PythonAgent(load_function(reference))


async def play_trials(
    planned: Iterable[tuple[CaseSpec, int]],
    agent: AgentClient,
    options: RunOptions,
    on_trial: Callable[[CaseSpec, TrialResult], None],
) -> None:
    """Play each (case, trial number), and close the agent and the judge."""
    judging = aclosing(options.judge) if options.judge else nullcontext()
    address = replace(options.tools_address, fixed=None) if options.live else options.tools_address
    one_at_a_time = address.fixed is not None and not address.fixed.by_header
    if address.fixed and isinstance(agent, HttpAgent):
        agent.allow_to_start(min(SECONDS_TO_START, options.timeout / 2))
    serving = serve_fixtures(address, options.backend, options.catalogue)
    async with aclosing(agent), judging, serving as fixtures:
        player = Player(
            agent, fixtures, options.catalogue, options.timeout, options.judge, options.memory, options.live
        )

        async def play(item: tuple[CaseSpec, int]) -> None:
            case, trial = item[0], await player.play(*item)
            on_trial(case, await with_rules(options.rules, case, trial, options.catalogue, options.judge))

        await in_slots(planned, play, 1 if one_at_a_time else options.concurrency)


def run_cases(
    cases: Sequence[CaseSpec],
    agent: AgentClient,
    options: RunOptions,
    on_trial: Callable[[TrialResult], None] | None = None,
) -> list[CaseResult]:
    trials: dict[str, list[TrialResult]] = {case.id: [] for case in cases}

    def keep(case: CaseSpec, result: TrialResult) -> None:
        trials[case.id].append(result)
        if on_trial:
            on_trial(result)

    planned = ((case, n) for case in cases for n in range(1, trials_to_run(case, options.trials) + 1))
    asyncio.run(play_trials(planned, agent, options, keep))
    return [_case_result(case, sorted(trials[case.id], key=lambda trial: trial.number)) for case in cases]


def _case_result(case: CaseSpec, trials: Sequence[TrialResult]) -> CaseResult:
    passed = CaseResult(case, trials).standing.verdict == "pass"
    return CaseResult(case, trials, passes_an_outage=passed and passes_an_outage(case))


def grade_recording(
    cases: Sequence[CaseSpec],
    recording: Recording,
    catalogue: Catalogue,
    judge: "JudgeClient | None" = None,
    concurrency: int = DEFAULT_CONCURRENCY,
    rules: Sequence[CaseSpec] = (),
) -> list[CaseResult]:
    def trials_of(case: CaseSpec) -> list[TrialResult]:
        replies = recording.replies.get(case.id, [])
        return [grade_recorded(case, number, reply, catalogue) for number, reply in enumerate(replies, 1)]

    graded = [(case, trials_of(case)) for case in cases]

    async def finish(item: tuple[CaseSpec, list[TrialResult], TrialResult]) -> None:
        case, trials, trial = item
        if needs_opinion(trial, judge):
            trial = await with_opinions(case, trial, judge)
        trials[trial.number - 1] = await with_rules(rules, case, trial, catalogue, judge)

    async def finish_all() -> None:
        async with aclosing(judge) if judge else nullcontext():
            await in_slots(waiting, finish, concurrency)

    if waiting := [(case, trials, t) for case, trials in graded for t in trials if rules or needs_opinion(t, judge)]:
        asyncio.run(finish_all())
    return [_case_result(case, trials) for case, trials in graded]
