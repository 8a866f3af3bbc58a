from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from triage.runner.slots import in_slots

T = TypeVar("T")


async def in_lanes(items: Iterable[T], work: Callable[[T], Awaitable[None]], lanes: int) -> None:
    await in_slots(items, work, lanes)
