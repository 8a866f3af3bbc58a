"""A production conversation, and the reasons to look at one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime

from triage.core.errors import InvalidInput
from triage.core.text import counted
from triage.core.transcript import Transcript
from triage.core.values import JsonObject, digest

MAX_ID_LENGTH = 200
#: How many of the parts that were not read a session lists.
MAX_NOTES = 20

_PLACE = re.compile(r"^message \d+, ")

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

    @property
    def not_read(self) -> list[str]:
        """A note of each part of its source that was not understood, or that is not kept."""
        notes = self.metadata.get("not_read")
        return [note for note in notes if isinstance(note, str)] if isinstance(notes, list) else []

    @property
    def kinds_not_read(self) -> list[str]:
        """The notes without their places, by which the sessions of a file are counted."""
        return list(dict.fromkeys(_PLACE.sub("", note) for note in self.not_read))

    def noting(self, notes: Iterable[str]) -> "SessionData":
        """With these notes too. Past the limit, only a kind that is not yet listed is added."""
        kept: list[str] = []
        kinds: set[str] = set()
        for note in dict.fromkeys([*self.not_read, *notes]):
            kind = _PLACE.sub("", note)
            if len(kept) < MAX_NOTES // 2 or (kind not in kinds and len(kept) < MAX_NOTES):
                kept.append(note)
                kinds.add(kind)
        return replace(self, metadata=self.metadata | {"not_read": kept}) if kept else self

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


@dataclass
class PartlyRead:
    """How many sessions of a file have parts that were not read, and how many have each kind of part."""

    sessions: int = 0
    kinds: dict[str, int] = field(default_factory=dict)

    def count(self, session: SessionData) -> None:
        kinds = session.kinds_not_read
        self.sessions += bool(kinds)
        for kind in kinds:
            if kind in self.kinds or len(self.kinds) < MAX_NOTES:
                self.kinds[kind] = self.kinds.get(kind, 0) + 1

    def lines(self) -> list[str]:
        """For a terminal."""
        if not self.sessions:
            return []
        lines = [f"{counted(self.sessions, 'session')} had parts that were not read:"]
        for kind, count in self.kinds.items():
            lines.append(f"  {kind} ({counted(count, 'session')})")
        return lines
