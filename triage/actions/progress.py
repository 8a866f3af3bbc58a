"""How a long action says how far it is, and carries on where it was stopped.

Such an action works things out with no transaction open, and then writes them in a short one.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from triage.core.values import JsonObject

T = TypeVar("T")


class Progress:
    """For an action that its caller waits for: nobody is told, and nothing is kept. A job passes its own kind."""

    @property
    def checkpoint(self) -> JsonObject:
        """What was last kept, perhaps by an earlier attempt."""
        return {}

    def report(self, stage: str, done: int = 0, total: int = 0) -> None:
        """Call it between transactions. A worker that is shutting down stops here."""

    def step(self) -> AbstractContextManager[None]:
        """Goes round each transaction, so that its writes and what it keeps are saved together or not at all."""
        return nullcontext()

    def keep(self, **checkpoint: object) -> None:
        """Call it inside a step."""

    def counting(self, stage: str, items: Sequence[T]) -> Iterator[T]:
        for done, item in enumerate(items):
            self.report(stage, done, len(items))
            yield item


UNWATCHED = Progress()
