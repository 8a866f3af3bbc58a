"""The made-up clock by which the demo's past is dated."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from unittest.mock import patch

from django.utils import timezone

#: The hour, in UTC, of the last thing that happens on a day of the story.
NIGHT = 22


class Clock:
    """It runs at the usual speed, and can be put forward."""

    def __init__(self) -> None:
        self.present = timezone.now()
        self._time, self._set_at = self.present, time.monotonic()

    def now(self) -> datetime:
        return self._time + timedelta(seconds=time.monotonic() - self._set_at)

    def go_to(self, moment: datetime) -> None:
        self._time, self._set_at = moment, time.monotonic()

    def wait(self, minutes: float) -> None:
        self.go_to(self.now() + timedelta(minutes=minutes))

    def at(self, working_days_ago: int, hour: float) -> datetime:
        """Weekends are not counted, so five days are a week. Day 1 is the last whose `NIGHT` is well over."""
        day = self.present + timedelta(hours=23.5 - NIGHT)
        while working_days_ago:
            day -= timedelta(days=1)
            working_days_ago -= day.weekday() < 5
        return day.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(hours=hour)

    @contextmanager
    def in_charge(self) -> Iterator[None]:
        """Django reads this clock until the block ends, and only on this thread."""
        real_now, thread = timezone.now, threading.current_thread()

        def now() -> datetime:
            return self.now() if threading.current_thread() is thread else real_now()

        with patch.object(timezone, "now", now):
            yield
