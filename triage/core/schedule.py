"""A cron schedule in a time zone."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from triage.core.errors import InvalidInput

_SHORTHAND = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
_HINT = 'Give minute, hour, day, month and weekday, as in "0 6 * * 1-5" for 06:00 on working days.'


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"} | {"UTC"})


def zone_named(name: str) -> str:
    """The zone's name as the time zone database spells it."""
    if found := next((zone for zone in zone_names() if zone.lower() == name.strip().lower()), None):
        return found
    raise InvalidInput(f'"{name}" is not a time zone. Give one such as UTC or Europe/Berlin.')


@dataclass(frozen=True)
class CronSchedule:
    cron: str
    zone: str = "UTC"

    def _ticks(self, after: datetime) -> CronSim:
        expression = _SHORTHAND.get(self.cron.lower(), self.cron)
        if len(expression.split()) != 5:
            raise InvalidInput(f'The schedule "{self.cron}" does not have five parts. {_HINT}')
        try:
            return CronSim(expression, after.astimezone(ZoneInfo(self.zone)))
        except (CronSimError, ValueError) as error:
            raise InvalidInput(f'The schedule "{self.cron}" cannot be read: {str(error).lower()}. {_HINT}') from None

    def next_after(self, time: datetime) -> datetime:
        """A set time that the clocks skip comes when they have changed; one that they repeat comes once."""
        # In the repeated hour cronsim gives a set time's first occurrence, which may be past.
        ticks = (tick.astimezone(UTC) for tick in self._ticks(time))
        if tick := next((tick for tick in ticks if tick > time), None):
            return tick
        raise InvalidInput(f'The schedule "{self.cron}" names a day that never comes.')

    @property
    def words(self) -> str:
        return f"{self._ticks(datetime.now(UTC)).explain()}, {self.zone} time"

    def local(self, time: datetime) -> str:
        return f"{time.astimezone(ZoneInfo(self.zone)):%a %d %b %Y, %H:%M %Z}"
