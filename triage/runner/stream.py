"""Playing trials on a thread of their own, so that the caller is free to store them as they end."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from triage.clients.agents import AgentClient
from triage.core.cases.case import CaseSpec
from triage.core.results.report import TrialResult
from triage.runner.local import RunOptions, play_trials

BATCH_SECONDS = 0.25

Played = tuple[CaseSpec, TrialResult]


def stream_trials(
    planned: Iterable[tuple[CaseSpec, int]] | AsyncIterator[tuple[CaseSpec, int]],
    agent: AgentClient,
    options: RunOptions,
    on_trial: Callable[[CaseSpec, TrialResult], None],
    wake: Event | None = None,
) -> Generator[list[Played], None, None]:
    """Yields what has ended, which may be nothing, a few times a second and whenever `wake` is set.

    Closing it abandons the rest.
    """
    ended: deque[Played] = deque()
    abandoned, woken = Event(), wake or Event()

    def keep(case: CaseSpec, result: TrialResult) -> None:
        ended.append((case, result))
        on_trial(case, result)

    async def play() -> None:
        playing = asyncio.create_task(play_trials(planned, agent, options, keep))
        while not playing.done() and not abandoned.is_set():
            await asyncio.wait([playing], timeout=BATCH_SECONDS)
        if playing.done():
            playing.result()

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(asyncio.run, play())
        running.add_done_callback(lambda _: woken.set())
        try:
            while not running.done():
                woken.wait(BATCH_SECONDS)
                woken.clear()
                yield [ended.popleft() for _ in range(len(ended))]
            yield list(ended)
            running.result()
        finally:
            abandoned.set()
