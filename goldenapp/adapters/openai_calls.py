"""How a turn's calls through OpenAI's client ended.

Frameworks drop a completion's `finish_reason`, and hand on half a reply as if it were whole. So the client is wrapped.
Outside a trial it does what it always did.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, wraps
from typing import Any

from openai.resources.chat.completions import AsyncCompletions
from openai.resources.responses import AsyncResponses


@dataclass
class ModelCalls:
    #: Why each chat completion ended, by its id.
    endings: dict[str | None, str] = field(default_factory=dict)
    #: The error of the last call that failed, even if the agent caught it.
    failure: str = ""


_watched: ContextVar[ModelCalls] = ContextVar("golden_model_calls")


@contextmanager
def watching() -> Iterator[ModelCalls]:
    _wrap_create(AsyncCompletions)
    _wrap_create(AsyncResponses)
    calls = ModelCalls()
    token = _watched.set(calls)
    try:
        yield calls
    finally:
        _watched.reset(token)


@cache
def _wrap_create(resource: Any) -> None:
    real_create = resource.create

    @wraps(real_create)
    async def create(*args: Any, **kwargs: Any) -> Any:
        calls = _watched.get(ModelCalls())
        try:
            completion = await real_create(*args, **kwargs)
        except Exception as error:
            calls.failure = f"{type(error).__name__}: {error}"
            raise
        if getattr(completion, "choices", None):
            calls.endings[completion.id] = completion.choices[0].finish_reason
        return completion

    resource.create = create
