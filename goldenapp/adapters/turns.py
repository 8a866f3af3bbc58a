"""The turn that is being played in this thread or task, and its way to the fixtures."""

import json
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field, is_dataclass
from http.client import HTTPException
from typing import Any, NoReturn
from urllib.parse import quote
from weakref import WeakKeyDictionary

_TIMEOUT = 60
#: The outcome of a call that the agent made and no person has approved.
HELD = {"result": "Error: the call waits for approval", "failed": True}


class ToolError(Exception):
    """The fixture for this call is an error."""


class NoFixture(ToolError):
    """The case has no fixture for this call."""


class BrokenTrial(RuntimeError):
    """A call could not reach the fixtures, so what the agent did next says nothing about it."""


def _plain(value: Any) -> Any:
    if isinstance(value, Awaitable | Generator | AsyncIterator):
        raise TypeError(f"it holds a {type(value).__name__} in place of a value; await it, or read it to its end")
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else str(value)


def to_json(value: Any) -> str:
    return json.dumps(value, default=_plain)


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, default=_plain, ensure_ascii=False)


def json_object(arguments: str) -> dict[str, Any] | None:
    """A call's arguments, or None if the model wrote anything but an object."""
    try:
        args = json.loads(arguments or "{}")
    except ValueError:
        return None
    return args if isinstance(args, dict) else None


@dataclass(eq=False)
class Turn:
    #: None in a live run, where the real tools are called.
    tools_url: str | None
    steps: list[dict[str, Any]] = field(default_factory=list)
    #: Kept here as well as raised, since agents catch whatever their tools raise.
    fault: str = ""
    #: The tools that were marked with `@tool` during this turn.
    marked: set[str] = field(default_factory=set)

    def ask(self, tool: str, args: Any) -> Any:
        """The fixture's result."""
        try:
            status, body = self._post(tool, args)
            if "result" not in body and (status not in (200, 404) or "No trial" in str(body["error"])):
                raise ValueError(body["error"])
        except (OSError, HTTPException, ValueError, KeyError, TypeError) as error:
            self.spoil(f"{tool} could not be answered from tools_url: {error}")
        self.steps.append({"tool": tool, "args": args, **body})
        if "result" in body:
            return body["result"]
        raise (NoFixture if status == 404 else ToolError)(body["error"])

    def ask_for_text(self, tool: str, args: Any) -> tuple[str, bool]:
        """The answer as a model reads it, and whether it is a failure."""
        try:
            result = self.ask(tool, args)
        except ToolError as error:
            return f"Error: {error}", True
        return as_text(result), False

    def spoil(self, fault: str) -> NoReturn:
        """Make the trial an error, even if the agent catches what this raises."""
        self.fault = fault
        raise BrokenTrial(fault) from None

    def _post(self, tool: str, args: Any) -> tuple[int, dict[str, Any]]:
        from triage.clients.network import post_json  # an agent that only loads its adapter needs none of triage

        url = f"{(self.tools_url or '').rstrip('/')}/{quote(tool, safe='')}"
        status, body = post_json(url, to_json(args), _TIMEOUT)
        return status, json.loads(body)


_current: ContextVar[Turn | None] = ContextVar("golden_turn", default=None)
_stubbed: set[Turn] = set()
_marked: WeakKeyDictionary[Callable[..., Any], str] = WeakKeyDictionary()
_marking = threading.Lock()


def mark(function: Callable[..., Any], name: str) -> None:
    """Note that a tool is routed, for as long as its function lives."""
    with _marking:
        _marked[function] = name
    if turn := _current.get():
        turn.marked.add(name)


def marked_tools(turn: Turn) -> set[str]:
    with _marking:
        return {*_marked.values(), *turn.marked}


@contextmanager
def playing(tools_url: str | None) -> Iterator[Turn]:
    turn = Turn(tools_url)
    token = _current.set(turn)
    if tools_url:
        _stubbed.add(turn)
    try:
        yield turn
    finally:
        _current.reset(token)
        _stubbed.discard(turn)
    if turn.fault:
        raise BrokenTrial(turn.fault)


def current_turn(tool: str) -> Turn | None:
    """None outside a trial. A new thread forgets its trial, and then must not be let through to the real tool."""
    if (turn := _current.get()) is None and (running := list(_stubbed)):
        fault = f"{tool} was called outside its trial. Start threads with contextvars.copy_context().run."
        for other in running:
            other.fault = fault
        raise BrokenTrial(fault)
    return turn
