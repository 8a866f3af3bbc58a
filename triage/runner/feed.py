"""Trials that one thread hands out, and an event loop on another plays."""

import asyncio
import threading
from collections import deque
from collections.abc import Iterable
from typing import Generic, Self, TypeVar

T = TypeVar("T")


class Feed(Generic[T]):
    """Gives an item whenever one waits and fewer than the limit are out. Call `done` as each comes back."""

    def __init__(self) -> None:
        #: Set when a slot is idle for want of an item, or the last one has come back.
        self.hungry = threading.Event()
        self._lock = threading.Lock()
        self._waiting: deque[T] = deque()
        self._limit, self._out = 0, 0
        self._has_more, self._is_closed = True, False
        self._sleepers: list[asyncio.Future[None]] = []

    def supply(self, items: Iterable[T], *, limit: int, has_more: bool) -> None:
        with self._lock:
            self._waiting.extend(items)
            self._limit, self._has_more = limit, has_more
            self._wake(min(len(self._waiting), limit - self._out))

    @property
    def most_out(self) -> int:
        """The most that can be out before the limit is next set."""
        with self._lock:
            return max(self._out, min(self._limit, self._out + len(self._waiting)))

    def take_back(self) -> list[T]:
        """Those that have not been given out."""
        with self._lock:
            items = list(self._waiting)
            self._waiting.clear()
            return items

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._wake(len(self._sleepers))

    def done(self) -> None:
        with self._lock:
            self._out -= 1
            if not self._waiting and (self._has_more or not self._out):
                self.hungry.set()

    def _wake(self, count: int) -> None:
        for _ in range(min(count, len(self._sleepers))):
            sleeper = self._sleepers.pop()
            if not sleeper.done():
                sleeper.get_loop().call_soon_threadsafe(_rouse, sleeper)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        while True:
            with self._lock:
                if self._is_closed:
                    raise StopAsyncIteration
                if self._waiting and self._out < self._limit:
                    self._out += 1
                    return self._waiting.popleft()
                sleeper = asyncio.get_running_loop().create_future()
                self._sleepers.append(sleeper)
            await sleeper


def _rouse(sleeper: asyncio.Future[None]) -> None:
    if not sleeper.done():
        sleeper.set_result(None)
