"""Decorators for an agent and tools that are plain functions, sync or async."""

import asyncio
import inspect
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial, wraps
from typing import Any, TypeVar, cast, overload

from goldenapp.adapters.turns import NoFixture, Turn, current_turn, mark, marked_tools, playing

F = TypeVar("F", bound=Callable[..., Any])
Agent = Callable[..., Any]


def tool(function: F) -> F:
    """In a trial, the case's fixtures answer in the function's place. Anywhere else it runs as it always did."""
    name = function.__name__

    @wraps(function)
    def routed(*args: Any, **kwargs: Any) -> Any:
        if (turn := current_turn(name)) is None:
            return function(*args, **kwargs)
        if turn.tools_url:
            return turn.ask(name, _named(function, args, kwargs))
        with _live_step(turn, name, _named(function, args, kwargs)) as step:
            step["result"] = function(*args, **kwargs)
        return step["result"]

    @wraps(function)
    async def routed_async(*args: Any, **kwargs: Any) -> Any:
        if (turn := current_turn(name)) is None:
            return await function(*args, **kwargs)
        if turn.tools_url:
            return await asyncio.to_thread(turn.ask, name, _named(function, args, kwargs))
        with _live_step(turn, name, _named(function, args, kwargs)) as step:
            step["result"] = await function(*args, **kwargs)
        return step["result"]

    marked = cast(F, routed_async if inspect.iscoroutinefunction(function) else routed)
    mark(marked, name)
    return marked


def _named(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    bound = inspect.signature(function).bind(*args, **kwargs)
    named = {name: value for name, value in bound.arguments.items() if name not in ("self", "cls")}
    rest = (p.name for p in bound.signature.parameters.values() if p.kind is p.VAR_KEYWORD)
    more = named.pop(next(rest, ""), {})
    return {**named, **more}


@contextmanager
def _live_step(turn: Turn, name: str, args: dict[str, Any]) -> Iterator[dict[str, Any]]:
    turn.steps.append(step := {"tool": name, "args": args})
    try:
        yield step
    except Exception as error:
        step["error"] = str(error) or type(error).__name__
        raise


@overload
def from_function(function: Agent, *, absent_tools: Collection[str] = (), no_other_tools: bool = False) -> Agent: ...
@overload
def from_function(*, absent_tools: Collection[str] = (), no_other_tools: bool = False) -> Callable[[Agent], Agent]: ...
def from_function(
    function: Agent | None = None, *, absent_tools: Collection[str] = (), no_other_tools: bool = False
) -> Agent:
    """An agent from a function that returns its reply. The calls that it makes to `@tool`s are added.

    It gets the user's text, and any other field of the turn that it names, such as `messages` for the history.

    A call to an unmarked function cannot be seen, so a ban on one cannot be told. `absent_tools` names tools that the
    agent does not have; `no_other_tools` says that every tool that it has is marked.
    """
    if function is None:
        return partial(from_function, absent_tools=absent_tools, no_other_tools=no_other_tools)
    if isinstance(absent_tools, str):
        raise TypeError(f'absent_tools takes a list of names, such as ["{absent_tools}"]')
    told = {"absent_tools": sorted(absent_tools), "no_other_tools": no_other_tools}

    def call(fields: dict[str, Any]) -> Any:
        parameters = inspect.signature(function).parameters
        named = {key: value for key, value in fields.items() if key in parameters}
        takes_text = bool(parameters) and next(iter(parameters)) not in named
        return function(*([fields["input"]] if takes_text else []), **named)

    def agent(**fields: Any) -> dict[str, Any]:
        reply = None
        with playing(fields["tools_url"]) as turn, suppress(NoFixture):  # Golden saw the gap, and says so itself
            reply = call(fields)
        return _transcript(turn, reply) | told

    async def agent_async(**fields: Any) -> dict[str, Any]:
        reply = None
        with playing(fields["tools_url"]) as turn, suppress(NoFixture):
            reply = await call(fields)
        return _transcript(turn, reply) | told

    return agent_async if inspect.iscoroutinefunction(function) else agent


def _transcript(turn: Turn, reply: Any) -> dict[str, Any]:
    is_transcript = isinstance(reply, dict) and reply.keys() & {"final", "messages", "steps"}
    transcript = dict(reply) if is_transcript else {"final": reply}
    if transcript.get("steps") is None:
        transcript["steps"] = turn.steps
    elif not turn.tools_url:
        # In a live run nothing else sees the calls that the agent's own list leaves out.
        transcript["calls"] = turn.steps
    return transcript | {"routed_tools": sorted(marked_tools(turn))}
