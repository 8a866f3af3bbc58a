"""One process's memory that something has just failed."""

import time


class RecentFailure:
    """It is forgotten after `seconds`, so that whatever failed is tried again."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._until = 0.0

    def note(self) -> None:
        self._until = time.monotonic() + self._seconds

    def forget(self) -> None:
        self._until = 0.0

    def __bool__(self) -> bool:
        return time.monotonic() < self._until
