"""A recording in the place of an agent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from triage.clients.agents import AgentError, Reply, UserTurn, read_reply
from triage.core.values import JsonObject, dumps


@dataclass(frozen=True)
class RecordedAgent:
    """Each line is a whole trial, follow-ups and all. The runner grades those that there are without asking."""

    replies: Mapping[str, Sequence[JsonObject]]

    async def reply(self, turn: UserTurn) -> Reply:
        lines = self.replies.get(turn.case.id, ())
        if turn.trial > len(lines):
            raise AgentError("No trial of this case was recorded.")
        return read_reply(lines[turn.trial - 1], dumps(lines[turn.trial - 1]), turn.messages)

    async def aclose(self) -> None:
        pass
