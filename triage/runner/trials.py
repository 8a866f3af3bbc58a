"""Playing one trial: each user turn to the agent, then the grade."""

import asyncio
import time
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from triage.clients.agents import AgentClient, AgentError, AgentLost, Reply, UserTurn, read_reply
from triage.clients.recorded_agent import RecordedAgent
from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.dialogue.turns import Cue, broke_a_ban, cue_for
from triage.core.replies.echo import without_echo
from triage.core.replies.seen_calls import with_seen_calls
from triage.core.results.grading import Grade, grade, unfinished
from triage.core.results.report import TrialResult, with_backend_warning
from triage.core.transcript import Call, Message, Transcript, calls_in, joined
from triage.core.values import JsonObject, dumps
from triage.runner.cache import Memory
from triage.runner.fixture_server import MAX_CALLS_PER_TRIAL, FixtureServer, TrialTools
from triage.runner.opinions import needs_opinion, with_opinions
from triage.runner.simulated_user import NO_MODEL, user_reply, wants_a_model

if TYPE_CHECKING:
    from triage.clients.judge import JudgeClient

DEFAULT_TIMEOUT = 120.0
NO_CATALOGUE = "There is no tool catalogue, so mcp_url offered only the tools that each case names, undescribed."
NO_CATALOGUE_TO_FIX = (
    "A fixed MCP address needs a tool catalogue, since the agent may list its tools only once. "
    "Import one under Settings, Tools, or give --tools."
)


@dataclass(frozen=True)
class Player:
    """Everything that the trials of one run share."""

    agent: AgentClient
    fixtures: FixtureServer
    catalogue: Catalogue
    #: Seconds allowed for each reply.
    timeout: float = DEFAULT_TIMEOUT
    judge: "JudgeClient | None" = None
    memory: Memory | None = None
    live: bool = False

    async def play(self, case: CaseSpec, number: int) -> TrialResult:
        result = await self._recall_or_converse(case, number)
        if wants_a_model(case) and self.judge is None and not isinstance(self.agent, RecordedAgent):
            result = replace(result, grade=replace(result.grade, warnings=(*result.grade.warnings, NO_MODEL)))
        return await with_opinions(case, result, self.judge) if needs_opinion(result, self.judge) else result

    async def _recall_or_converse(self, case: CaseSpec, number: int) -> TrialResult:
        # The cache's key does not know which model played the user, or whether one did.
        if self.memory is None or wants_a_model(case):
            return await self._converse(case, number)
        key = self.memory.keys.of(case, number)
        return self.memory.recall(key, case, number) or self.memory.keep(key, await self._converse(case, number))

    async def _converse(self, case: CaseSpec, number: int) -> TrialResult:
        if isinstance(self.agent, RecordedAgent) and (lines := self.agent.replies.get(case.id, ())[number - 1 :]):
            return grade_recorded(case, number, lines[0], self.catalogue)
        if self.fixtures.fixed and not self.catalogue:
            return TrialResult(number, Grade("error", note=NO_CATALOGUE_TO_FIX), Transcript())
        with self.fixtures.trial(case.fixtures, case) as tools:
            conversation = _Conversation(case, number, tools, self.live)
            try:
                said = None
                while True:
                    await conversation.take_turn(self.agent, said, self.timeout)
                    cut_off = conversation.answers[-1].cut_off
                    said = None if cut_off else await self._next_message(conversation)
                    if said is None:
                        break
                if tools.fault:
                    raise AgentError(tools.fault)
                result = grade(case, conversation.transcript(), self.catalogue)
                result = unfinished(result, cut_off) if cut_off else result
            except AgentError as error:
                if self.fixtures.fixed and isinstance(error, AgentLost):
                    self.fixtures.fixed.lost_a_turn = True
                conversation.keep_what_happened(error)
                result = Grade("error", note=str(error))
        return with_backend_warning(conversation.result(result))

    async def _next_message(self, conversation: "_Conversation") -> str | None:
        """The next follow-up, then whatever the simulated user says. None ends the trial."""
        case, turns = conversation.case, len(conversation.answers)
        follow_up = case.follow_ups[turns - 1] if turns <= len(case.follow_ups) else None
        if case.simulated_user is None:
            return follow_up
        added = conversation.transcript()
        if follow_up is not None:
            return None if broke_a_ban(case, added, self.catalogue) else follow_up
        cue = cue_for(case, added, self.catalogue)
        conversation.left_waiting = cue is Cue.RUN_OUT
        if cue in (Cue.END, Cue.RUN_OUT):
            return None
        return await user_reply(case, added, cue, self.judge)


@dataclass
class _Conversation:
    case: CaseSpec
    number: int
    tools: TrialTools
    live: bool = False
    #: Everything after the case's input, follow-ups included.
    added: list[Message] = field(default_factory=list)
    #: Each turn as it is graded: less any echo, and with the calls seen at `tools_url`.
    replies: list[Transcript] = field(default_factory=list)
    raw_replies: list[str] = field(default_factory=list)
    #: Each turn as the agent gave it.
    answers: list[Reply] = field(default_factory=list)
    kept: dict[int, Any] = field(default_factory=dict)
    calls_merged: int = 0
    left_waiting: bool = False

    @property
    def id(self) -> str:
        return self.tools.conversation_id

    async def take_turn(self, agent: AgentClient, follow_up: str | None, timeout: float) -> None:
        if follow_up is not None:
            self.added.append(Message("user", follow_up))
        sent, started = (*self.case.messages, *self.added), time.perf_counter()
        url, tools = (None, None) if self.live else (self.tools.url, self.tools)
        turn = UserTurn(self.case, self.number, self.id, sent, url, tools, time.monotonic() + timeout, kept=self.kept)
        reply = await reply_within(agent, turn, timeout)
        self.raw_replies.append(reply.raw)
        self.answers.append(reply)
        if len(self.tools.seen) >= MAX_CALLS_PER_TRIAL:
            raise AgentError(f"The agent made {MAX_CALLS_PER_TRIAL:,} tool calls in one trial, and was cut off.")
        new = with_seen_calls(self.tools.as_graded(without_echo(reply.transcript, sent)), self._unmerged_calls())
        if new.usage.seconds is None:
            seconds = round(time.perf_counter() - started - reply.waited, 3)
            new = replace(new, usage=replace(new.usage, seconds=seconds))
        self.replies.append(new)
        # Silence after a follow-up must not let the reply before it pass as the last word.
        self.added += new.messages if new.replies or follow_up is None else [Message("assistant")]

    def _unmerged_calls(self) -> list[Call]:
        calls, self.calls_merged = self.tools.seen[self.calls_merged :], len(self.tools.seen)
        return calls

    def keep_what_happened(self, error: AgentError) -> None:
        self.added += with_seen_calls(Transcript(), self._unmerged_calls()).messages
        self.raw_replies += [error.raw] if error.raw else []

    def result(self, graded: Grade) -> TrialResult:
        transcript = self.transcript()
        models = tuple(dict.fromkeys(model for answer in self.answers for model in answer.models))
        warnings = tuple(dict.fromkeys(warning for answer in self.answers for warning in answer.warnings))
        if self.tools.used_mcp and not self.tools.catalogue:
            warnings += (NO_CATALOGUE,)
        graded = replace(graded, models=models, warnings=warnings) if models or warnings else graded
        cut_off = any(answer.cut_off for answer in self.answers)
        trial = TrialResult(self.number, graded, transcript, tuple(self.raw_replies), self._used_fixtures(), cut_off)
        return replace(trial, fixture_tools=frozenset(call.tool for call in self.tools.seen))

    def _used_fixtures(self) -> bool | None:
        """Whether every call that ran a tool came to `tools_url`. None if there is nothing to tell by."""
        ran_a_tool = len(calls_in(self.added)) - sum(answer.local_calls for answer in self.answers)
        if self.live or (ran_a_tool <= 0 and not self.tools.seen):
            return None
        return ran_a_tool <= len(self.tools.seen)

    def transcript(self) -> Transcript:
        whole = joined(self.replies, self.added)
        reported = whole.calls_reported or bool(self.tools.seen)
        return replace(whole, calls_reported=reported, left_waiting=self.left_waiting)


async def reply_within(agent: AgentClient, turn: UserTurn, timeout: float) -> Reply:
    try:
        async with asyncio.timeout(timeout):
            return await agent.reply(turn)
    except TimeoutError:
        raise AgentLost(f"The agent did not answer within {timeout:g} seconds.") from None


def grade_recorded(case: CaseSpec, number: int, recorded: JsonObject, catalogue: Catalogue) -> TrialResult:
    raw = dumps(recorded)
    try:
        reply = read_reply(recorded, raw, case.messages)
    except AgentError as error:
        return TrialResult(number, Grade("error", note=str(error)), Transcript(), (raw,))
    added = without_echo(reply.transcript, case.messages)
    graded = grade(case, added, catalogue)
    if reply.cut_off:
        return TrialResult(number, unfinished(graded, reply.cut_off), added, (raw,), cut_off=True)
    return TrialResult(number, graded, added, (raw,))
