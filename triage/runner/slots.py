"""Keeping many trials going at once."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


async def in_slots(items: Iterable[T] | AsyncIterator[T], work: Callable[[T], Awaitable[None]], slots: int) -> None:
    """Do `work` on each item, `slots` at a time. A slot takes its next item the moment it is free.

    Items are drawn lazily, so a generator may decide from earlier results whether to go on.
    """
    remaining = items if isinstance(items, AsyncIterator) else iter(items)

    async def slot() -> None:
        if isinstance(remaining, AsyncIterator):
            async for item in remaining:
                await work(item)
        else:
            for item in remaining:
                await work(item)

    tasks = [asyncio.create_task(slot()) for _ in range(slots)]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
