"""Playing one trial: each user turn to the agent, then the grade."""

import asyncio
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add

from triage.clients.agents import Agent, AgentError, Turn, read_reply
from triage.core.case import Case
from triage.core.catalogue import Catalogue
from triage.core.echo import without_echo
from triage.core.grading import Grade, grade
from triage.core.report import TrialResult
from triage.core.transcript import Call, Message, Transcript, Usage
from triage.core.values import JsonObject, dumps
from triage.core.witness import with_seen_calls
from triage.runner.fixture_server import MAX_CALLS_PER_TRIAL, FixtureServer, TrialTools

DEFAULT_TIMEOUT = 120.0


@dataclass(frozen=True)
class Player:
    """Everything that the trials of one run share."""

    agent: Agent
    fixtures: FixtureServer
    catalogue: Catalogue
    #: Seconds allowed for each reply.
    timeout: float = DEFAULT_TIMEOUT

    async def play(self, case: Case, number: int) -> TrialResult:
        with self.fixtures.trial(case.fixtures) as tools:
            conversation = _Conversation(case, number, tools)
            try:
                for follow_up in (None, *case.follow_ups):
                    await conversation.take_turn(self.agent, follow_up, self.timeout)
                result = grade(case, conversation.transcript(), self.catalogue)
            except AgentError as error:
                conversation.keep_what_happened(error)
                result = Grade("error", note=str(error))
        transcript = conversation.transcript()
        used = len(transcript.calls) == len(tools.seen) if transcript.calls else None
        return TrialResult(number, result, transcript, tuple(conversation.raw_replies), used)


@dataclass
class _Conversation:
    case: Case
    number: int
    tools: TrialTools
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    added: list[Message] = field(default_factory=list)
    replies: list[Transcript] = field(default_factory=list)
    raw_replies: list[str] = field(default_factory=list)
    calls_merged: int = 0

    async def take_turn(self, agent: Agent, follow_up: str | None, timeout: float) -> None:
        if follow_up is not None:
            self.added.append(Message("user", follow_up))
        sent, started = (*self.case.messages, *self.added), time.perf_counter()
        try:
            async with asyncio.timeout(timeout):
                reply = await agent.reply(Turn(self.case, self.number, self.id, sent, self.tools.url))
        except TimeoutError:
            raise AgentError(f"The agent did not answer within {timeout:g} seconds.") from None
        self.raw_replies.append(reply.raw)
        if len(self.tools.seen) >= MAX_CALLS_PER_TRIAL:
            raise AgentError(f"The agent made {MAX_CALLS_PER_TRIAL:,} tool calls in one trial, and was cut off.")
        new = with_seen_calls(without_echo(reply.transcript, sent), self._unmerged_calls())
        if new.usage.seconds is None:
            new = replace(new, usage=replace(new.usage, seconds=round(time.perf_counter() - started, 3)))
        self.replies.append(new)
        # Silence after a follow-up must not let the reply before it pass as the last word.
        self.added += new.messages if new.replies or follow_up is None else [Message("assistant")]

    def _unmerged_calls(self) -> list[Call]:
        calls, self.calls_merged = self.tools.seen[self.calls_merged :], len(self.tools.seen)
        return calls

    def keep_what_happened(self, error: AgentError) -> None:
        self.added += with_seen_calls(Transcript(), self._unmerged_calls()).messages
        self.raw_replies += [error.raw] if error.raw else []

    def transcript(self) -> Transcript:
        return Transcript(
            messages=tuple(self.added),
            stop_reason=self.replies[-1].stop_reason if self.replies else None,
            usage=_total_usage(self.replies),
            calls_reported=bool(self.tools.seen) or all(reply.calls_reported for reply in self.replies),
        )


def _total_usage(replies: Sequence[Transcript]) -> Usage:
    usages = [replace(reply.usage, turns=reply.turns) for reply in replies]
    return reduce(add, usages) if usages else Usage()


def grade_recorded(case: Case, number: int, recorded: JsonObject, catalogue: Catalogue) -> TrialResult:
    raw = dumps(recorded)
    try:
        added = without_echo(read_reply(recorded, raw).transcript, case.messages)
    except AgentError as error:
        return TrialResult(number, Grade("error", note=str(error)), Transcript(), (raw,))
    return TrialResult(number, grade(case, added, catalogue), added, (raw,))
