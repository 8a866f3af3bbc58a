"""Keeping many trials going at once."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


async def in_lanes(items: Iterable[T], work: Callable[[T], Awaitable[None]], lanes: int) -> None:
    """Do `work` on each item, `lanes` at a time. A lane takes its next item the moment it is free.

    Items are drawn lazily, so a generator may decide from earlier results whether to go on.
    """
    remaining = iter(items)

    async def lane() -> None:
        for item in remaining:
            await work(item)

    tasks = [asyncio.create_task(lane()) for _ in range(lanes)]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
