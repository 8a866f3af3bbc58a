"""An agent that is a Python function in this process. Never used by the server."""

import asyncio
import copy
import dataclasses
import importlib
import inspect
import json
import os
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Mapping
from concurrent.futures import Future
from typing import Any

from triage.clients.agents import AgentError, Reply, UserTurn, read_reply
from triage.clients.trace_context import traced
from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.core.values import Json, JsonObject, storable_text
from triage.formats.files.decoding import loads

_SECONDS_TO_UNWIND = 2


def load_function(reference: str) -> Callable[..., Any]:
    """The function named by `module:function`, with the working directory importable."""
    module_name, _, path = reference.partition(":")
    if not module_name or not path:
        raise InvalidInput(f'"{reference}" is neither an http(s) URL nor module:function')
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        found: Any = importlib.import_module(module_name.removesuffix(".py").replace("/", "."))
        for name in path.split("."):
            found = getattr(found, name)
    except (Exception, SystemExit) as error:
        raise InvalidInput(f"{reference} could not be loaded: {type(error).__name__}: {error}") from None
    if not callable(found):
        raise InvalidInput(f"{reference} is not a function")
    return found  # type: ignore[no-any-return]


class PythonAgent:
    """Keeps the function off the runner's event loop, which must stay free to answer at `tools_url`.

    Its threads are daemons, so a call that never returns cannot keep the process alive.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._parameters = list(inspect.signature(function).parameters.values())
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run_loop, daemon=True)
        self._thread.start()

    def _run_loop(self) -> None:
        """A runner lets cancelled turns unwind. One left half-way would go on keeping this process from its tools."""
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.get_loop().run_forever()

    async def reply(self, turn: UserTurn) -> Reply:
        started: Future[Any] = Future()
        fields = copy.deepcopy(turn.to_json())
        headers = turn.headers()
        threading.Thread(target=self._call, args=(fields, headers, started), daemon=True).start()
        value = await asyncio.wrap_future(started)
        if inspect.isawaitable(value):
            value = await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_awaited(value, headers), self._loop))
        try:
            raw = json.dumps({"final": value} if isinstance(value, str) else value, default=_plain, ensure_ascii=False)
            return read_reply(loads(raw), storable_text(raw), turn.messages)
        except (TypeError, ValueError, RecursionError) as error:
            raise AgentError(f"The agent's reply could not be read: {error}.") from None

    def _call(self, fields: JsonObject, headers: Mapping[str, str], outcome: Future[Any]) -> None:
        if not outcome.set_running_or_notify_cancel():
            return
        try:
            args, kwargs = self._arguments(fields)
            with traced(headers):
                value = self._function(*args, **kwargs)
            outcome.set_result(value)
        except BaseException as error:  # sys.exit(0) in an agent must not end the run green
            outcome.set_exception(_raised(error))

    def _arguments(self, fields: JsonObject) -> tuple[list[Json], JsonObject]:
        """The input text comes first, unless the first parameter names a field itself."""
        names = [p.name for p in self._parameters if p.kind is not p.POSITIONAL_ONLY]
        takes_all = any(p.kind is p.VAR_KEYWORD for p in self._parameters)
        named = {key: value for key, value in fields.items() if takes_all or key in names}
        first = self._parameters[0] if self._parameters else None
        if first is None or first.kind in (first.KEYWORD_ONLY, first.VAR_KEYWORD) or first.name in named:
            return [], named
        return [fields["input"]], {key: value for key, value in named.items() if key != "input" or key in names}

    async def aclose(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        await asyncio.to_thread(self._thread.join, _SECONDS_TO_UNWIND)


async def _awaited(value: Awaitable[Any], headers: Mapping[str, str]) -> Any:
    try:
        with traced(headers):
            return await value
    except (Exception, SystemExit) as error:
        raise _raised(error) from None


def _raised(error: BaseException) -> AgentError:
    return AgentError(storable_text(f"The agent raised {type(error).__name__}: {shorten(str(error), 300)}"))


def _plain(value: Any) -> Json:
    """Frameworks return their own message objects, and tools return dates and decimals."""
    if isinstance(value, Awaitable | Generator | AsyncIterator):
        raise TypeError(f"it holds a {type(value).__name__} in place of a value; await it, or read it to its end")
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return str(value)
