"""What every kind of agent receives and gives back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from triage.core.cases.case import CaseSpec
from triage.core.connections.trial_ids import trace_headers
from triage.core.errors import InvalidInput
from triage.core.transcript import Call, Message, Transcript
from triage.core.values import Json, JsonObject
from triage.formats.chat.endings import cut_short
from triage.formats.chat.openai_chat import to_openai
from triage.formats.chat.transcripts import read_transcript

CONVERSATION_HEADER = "Golden-Conversation-Id"


class AgentError(Exception):
    """The agent could not be run, or its reply read. That is the trial's `error`, never its failure."""

    def __init__(self, cause: str, raw: str = "") -> None:
        super().__init__(cause)
        self.raw = raw


class AgentLost(AgentError):
    """Golden stopped hearing from the agent, which may be working on the turn still."""


class ToolCaller(Protocol):
    """A trial's fixtures, for an agent that runs in this process."""

    seen: list[Call]

    def answer(self, tool: str, args: Json) -> tuple[int, JsonObject]: ...

    async def ask(self, tool: str, args: Json) -> tuple[int, JsonObject]: ...


@dataclass(frozen=True, slots=True)
class UserTurn:
    """One user turn of one trial."""

    case: CaseSpec
    trial: int
    conversation_id: str
    messages: tuple[Message, ...]
    tools_url: str | None
    tools: ToolCaller | None = None
    #: When the runner stops waiting, by `time.monotonic`.
    deadline: float = math.inf
    #: What the client keeps from one turn of a trial to the next, by the place of a message. No agent is sent it.
    kept: dict[int, Any] = field(default_factory=dict)

    @property
    def calls_seen(self) -> int:
        return len(self.tools.seen) if self.tools else 0

    @property
    def mcp_url(self) -> str | None:
        """The same trial's fixtures as an MCP server."""
        if not self.tools_url:
            return None
        server, _, token = self.tools_url.rpartition("/t/")
        return f"{server}/m/{token}/mcp"

    def headers(self) -> dict[str, str]:
        """The trace context, and the addresses again, for an endpoint whose body has no room for them."""
        headers = trace_headers(self.conversation_id) | {CONVERSATION_HEADER: self.conversation_id}
        if self.tools_url and self.mcp_url:
            headers |= {"Golden-Tools-Url": self.tools_url, "Golden-Mcp-Url": self.mcp_url}
        return headers

    def to_json(self) -> JsonObject:
        """All that an agent may know. The case's `expect`, `notes` and fixtures are not in it."""
        return {
            "case_id": self.case.id,
            "trial": self.trial,
            "conversation_id": self.conversation_id,
            "input": next((m.content or "" for m in reversed(self.messages) if m.role == "user"), ""),
            "messages": to_openai(self.messages),
            "now": self.case.now,
            "entry_state": self.case.entry_state,
            "profile_facts": self.case.profile_facts,
            "attachments": [attachment.to_json() for attachment in self.case.attachments],
            "tools_url": self.tools_url,
            "mcp_url": self.mcp_url,
        }


@dataclass(frozen=True, slots=True)
class Reply:
    transcript: Transcript
    raw: str
    #: Seconds lost to rate limits, which are not the agent's own time.
    waited: float = 0
    #: Why the agent did not finish, if it did not.
    cut_off: str = ""
    #: How many of its calls ran no tool, such as hand-offs between agents, and so never came to `tools_url`.
    local_calls: int = 0
    #: The model versions that answered.
    models: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class AgentClient(Protocol):
    async def reply(self, turn: UserTurn) -> Reply: ...

    async def aclose(self) -> None: ...


def read_reply(data: Json, raw: str, sent: Sequence[Message] = ()) -> Reply:
    """`sent` is the conversation that the agent answers, which the reply may echo."""
    try:
        transcript = read_transcript(data, sent)
        ending = cut_short(data)
    except InvalidInput as error:
        raise AgentError(f"The agent's reply could not be read: {error}.", raw) from None
    except RecursionError:
        raise AgentError("The agent's reply could not be read: it is nested too deeply.", raw) from None
    cut_off = f'The agent\'s reply was cut short ("{ending}").' if ending else ""
    local = data.get("local_calls")
    return Reply(transcript, raw, cut_off=cut_off, local_calls=local if type(local) is int and local > 0 else 0)
