"""When rounds are due."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo


@dataclass(frozen=True)
class Cadence:
    """Counted in local days, so that a change of the clocks neither skips a round nor repeats one."""

    weeks: int
    #: Monday is 0.
    weekday: int
    hour: int
    zone: str
    #: The first round is the first after this.
    since: datetime

    def opens_at(self, day: date) -> datetime:
        return datetime.combine(day, time(self.hour), ZoneInfo(self.zone)).astimezone(UTC)

    def next_after(self, now: datetime) -> date:
        step, day = timedelta(weeks=self.weeks), self._first
        day += max((now.date() - day) // step - 1, 0) * step
        while self.opens_at(day) <= now:
            day += step
        return day

    def last_due(self, now: datetime) -> date | None:
        """The latest day whose round should have opened by now."""
        day = self.next_after(now) - timedelta(weeks=self.weeks)
        return day if day >= self._first else None

    @property
    def _first(self) -> date:
        today = self.since.astimezone(ZoneInfo(self.zone)).date()
        day = today + timedelta((self.weekday - today.weekday()) % 7)
        return day if self.opens_at(day) > self.since else day + timedelta(weeks=1)
