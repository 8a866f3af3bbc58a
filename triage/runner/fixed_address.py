"""One MCP address for every trial, for an agent that reads its address once.

A call is placed by its header, or else by there being one trial at a time. One that cannot be placed is answered by no
trial's fixtures, and makes an error of each trial that it could belong to: it may be the call that a case bans.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from triage.clients.agents import CONVERSATION_HEADER
from triage.core.cases.catalogue import ToolSpec
from triage.core.text import shorten
from triage.core.values import Json, JsonObject

if TYPE_CHECKING:
    from triage.runner.fixture_server import TrialTools


@dataclass
class FixedAddress:
    port: int
    #: The agent names the trial in a header of each call, so trials can be played at once.
    by_header: bool = False
    #: A turn was given up while the agent may have been working on it. Its calls could come at any time.
    lost_a_turn: bool = False

    def place(self, named: str | None, running: Collection["TrialTools"]) -> "TrialTools | str":
        """The trial that a call belongs to, or why that is not known."""
        if named is not None:
            for trial in running:
                if trial.conversation_id == named:
                    return trial
            return f"its {CONVERSATION_HEADER} header names no trial that is running"
        if self.by_header:
            return f"it has no {CONVERSATION_HEADER} header"
        if self.lost_a_turn:
            return "the agent never finished an earlier trial, and may still be working on it"
        if len(running) != 1:
            return "no trial is running"
        return next(iter(running))


@dataclass(frozen=True)
class Unplaced:
    """Answers a request that belongs to no known trial."""

    why: str
    offered: list[ToolSpec]
    #: The trials that it could belong to.
    suspects: Collection["TrialTools"] = ()

    def offer(self) -> list[ToolSpec]:
        return self.offered

    async def call(self, tool: str, args: Json) -> JsonObject:
        # The tool is not named, since it may be another trial's.
        cause = f"A call to the MCP address could not be placed in a trial: {self.why}."
        self.doubt(cause)
        return {"error": f"{shorten(tool, 200)} was not answered. {cause}"}

    def doubt(self, cause: str) -> None:
        for trial in self.suspects:
            trial.doubt(cause)
