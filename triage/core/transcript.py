"""A conversation with an agent, in the one form that everything is graded and shown in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import reduce
from operator import add, and_
from typing import Literal, NamedTuple, Self, TypeAlias

from triage.core.failures import reads_as_failure
from triage.core.values import Json, JsonObject

Role: TypeAlias = Literal["system", "user", "assistant"]


@dataclass(frozen=True, slots=True)
class Call:
    tool: str
    #: An object when readable; else the broken text, or None if none were recorded.
    args: Json = None
    result: Json = None
    #: None when no outcome was recorded, or no fixture answered.
    failed: bool | None = None
    no_fixture: bool = False
    #: A tools backend answered it; or why the backend left it a gap.
    from_backend: bool = False
    gap_cause: str = ""

    def answered(self, result: Json, *, marked_failed: bool = False) -> "Call":
        return Call(self.tool, self.args, result, marked_failed or reads_as_failure(result))

    @property
    def outcome(self) -> Literal["ok", "failed", "no fixture", "no result"]:
        if self.failed is None:
            return "no fixture" if self.no_fixture else "no result"
        return "failed" if self.failed else "ok"

    def to_json(self) -> JsonObject:
        data: JsonObject = {"tool": self.tool, "args": self.args}
        if self.failed is not None:
            data |= {"result": self.result, "failed": self.failed}
        if self.no_fixture:
            data["no_fixture"] = True
        if self.from_backend:
            data["from_backend"] = True
        if self.gap_cause:
            data["gap_cause"] = self.gap_cause
        return data


@dataclass(frozen=True, slots=True)
class Message:
    role: Role
    content: str | None = None
    calls: tuple[Call, ...] = ()

    @property
    def text(self) -> str:
        """The content, or "" if it is blank."""
        return self.content if self.content and not self.content.isspace() else ""

    def to_json(self) -> JsonObject:
        data: JsonObject = {"role": self.role, "content": self.content}
        if self.calls:
            data["calls"] = [call.to_json() for call in self.calls]
        return data

    @classmethod
    def from_json(cls, data: JsonObject) -> Self:
        """The inverse of `to_json`. Outside input goes through `formats.chat.messages` instead."""
        return cls(data["role"], data["content"], tuple(Call(**call) for call in data.get("calls", ())))


def calls_in(messages: Iterable[Message]) -> list[Call]:
    return [call for message in messages for call in message.calls]


@dataclass(frozen=True, slots=True)
class Usage:
    turns: int | None = None
    tokens: int | None = None
    cost_usd: float | None = None
    seconds: float | None = None

    def __add__(self, other: "Usage") -> "Usage":
        """A figure that either side lacks is unknown: part of a sum would pass a budget by accident."""
        mine, theirs = self.to_json(), other.to_json()
        return Usage(**{name: round(mine[name] + theirs[name], 10) for name in mine.keys() & theirs.keys()})

    def to_json(self) -> JsonObject:
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not None}


@dataclass(frozen=True, slots=True)
class Routing:
    """What an adapter says of the agent's tools. It sees no call to a tool that it does not route."""

    routed: frozenset[str] = frozenset()
    #: Tools that the agent is said not to have.
    absent: frozenset[str] = frozenset()
    #: Every call is reported, as it is taken to be by an agent that says nothing of routing.
    whole: bool = True

    def shows(self, tool: str) -> bool:
        """Whether a call to this tool would be in the transcript."""
        return self.whole or tool in self.routed or tool in self.absent

    def __and__(self, other: "Routing") -> "Routing":
        """What held in both of two turns."""
        if self.whole or other.whole:
            return other if self.whole else self
        return Routing(self.routed & other.routed, self.absent & other.absent, whole=False)

    def to_json(self) -> JsonObject:
        if self.whole and not self.routed and not self.absent:
            return {}
        return {"routed_tools": sorted(self.routed), "absent_tools": sorted(self.absent), "no_other_tools": self.whole}

    @classmethod
    def from_json(cls, data: JsonObject) -> Self:
        """From the keys of a whole transcript."""
        if data.get("routed_tools") is None:
            return cls()
        routed, absent = frozenset(data["routed_tools"]), frozenset(data.get("absent_tools") or ())
        return cls(routed, absent, data.get("no_other_tools") is True)


class Unread(NamedTuple):
    """A part of a reply that could hold a call, and was not understood."""

    place: str
    #: Set when the part is doubted only for naming this tool.
    tool: str = ""


@dataclass(frozen=True, slots=True)
class Transcript:
    messages: tuple[Message, ...] = ()
    stop_reason: str | None = None
    usage: Usage = field(default_factory=Usage)
    #: False when the agent gave only its final text, so that what it called is unknown.
    calls_reported: bool = True
    #: The simulated user's replies ran out while the agent still waited for one.
    left_waiting: bool = False
    routing: Routing = Routing()
    unread: tuple[Unread, ...] = ()
    #: What the agent's last reply says of the world after its calls. None if it says nothing.
    state: Json = None

    @property
    def calls(self) -> list[Call]:
        return calls_in(self.messages)

    @property
    def replies(self) -> list[Message]:
        return [message for message in self.messages if message.role == "assistant"]

    @property
    def final_text(self) -> str:
        return next((reply.text for reply in reversed(self.replies) if reply.text), "")

    @property
    def first_request(self) -> str:
        return next((m.text for m in self.messages if m.role == "user" and m.text), "")

    @property
    def turns(self) -> int:
        return len(self.replies) if self.usage.turns is None else self.usage.turns

    def to_json(self) -> JsonObject:
        data: JsonObject = {"messages": [message.to_json() for message in self.messages]}
        if self.stop_reason is not None:
            data["stop_reason"] = self.stop_reason
        if usage := self.usage.to_json():
            data["usage"] = usage
        if not self.calls_reported:
            data["calls_reported"] = False
        if self.left_waiting:
            data["left_waiting"] = True
        if self.unread:
            data["unread"] = [part._asdict() for part in self.unread]
        if self.state is not None:
            data["state"] = self.state
        return data | self.routing.to_json()

    @classmethod
    def from_json(cls, data: JsonObject) -> Self:
        """The inverse of `to_json`. Outside input goes through `formats.chat.transcripts` instead."""
        return cls(
            tuple(map(Message.from_json, data["messages"])),
            data.get("stop_reason"),
            Usage(**data.get("usage", {})),
            data.get("calls_reported", True),
            data.get("left_waiting", False),
            Routing.from_json(data),
            tuple(Unread(**part) for part in data.get("unread", ())),
            data.get("state"),
        )


def joined(turns: Sequence[Transcript], messages: Iterable[Message]) -> Transcript:
    """The turns of one conversation as one transcript. What was unknown in any of them is unknown in the whole."""
    if not turns:
        return Transcript(tuple(messages))
    return Transcript(
        tuple(messages),
        turns[-1].stop_reason,
        reduce(add, (replace(turn.usage, turns=turn.turns) for turn in turns)),
        calls_reported=all(turn.calls_reported for turn in turns),
        routing=reduce(and_, (turn.routing for turn in turns)),
        unread=tuple(dict.fromkeys(part for turn in turns for part in turn.unread)),
        state=turns[-1].state,
    )
