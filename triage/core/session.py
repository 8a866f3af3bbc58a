"""A production conversation, and the reasons to look at one."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from triage.core.errors import InvalidInput
from triage.core.transcript import Transcript
from triage.core.values import JsonObject, digest

MAX_ID_LENGTH = 200

FLAG_REASONS = {
    "correction": "The user corrected it",
    "escalation": "Escalated",
    "complaint": "Complaint",
    "low_rating": "Low rating",
    "abandoned": "Abandoned",
    "long_chain": "Long chain of calls",
    "tool_error": "Tool error",
    "incident": "Incident",
    "house_rule": "Breaks a house rule",
    "other": "Other",
}


def check_reason(reason: str) -> None:
    if reason not in FLAG_REASONS:
        raise InvalidInput(f'"{reason}" is not a reason for a flag. Use one of: {", ".join(FLAG_REASONS)}.')


@dataclass(frozen=True, slots=True)
class FlagData:
    reason: str
    note: str = ""

    def to_json(self) -> JsonObject:
        return {"reason": self.reason, "note": self.note}


@dataclass(frozen=True, slots=True)
class SessionData:
    id: str
    transcript: Transcript
    started_at: datetime | None = None
    agent_version: str = ""
    status: str = ""
    metadata: JsonObject = field(default_factory=dict)
    flags: tuple[FlagData, ...] = ()

    def with_id(self) -> "SessionData":
        """A session that came without an id gets one from its content, so that sending it twice adds it once."""
        if self.id:
            return self
        return replace(self, id="s-" + digest(replace(self, flags=()).to_json())[:20])

    def to_json(self) -> JsonObject:
        optional = {
            "started_at": self.started_at and self.started_at.isoformat(),
            "agent_version": self.agent_version,
            "status": self.status,
            "metadata": self.metadata,
            "flags": [flag.to_json() for flag in self.flags],
        }
        return {"id": self.id, **{k: v for k, v in optional.items() if v}, **self.transcript.to_json()}
