"""Times, as logs and exports write them."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import product

from triage.core.errors import InvalidInput
from triage.core.values import Json, as_number

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
#: Spreadsheets count days from here.
_SHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_DAYS = ("%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%Y/%m/%d", "%Y-%m-%d")
_DAYS_IN_WORDS = ("%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


class AmbiguousTime(InvalidInput):
    """It is a time, but could be either of two."""


def read_time(value: Json, name: str = "started_at") -> datetime | None:
    """An ISO time (UTC unless it says otherwise), or seconds since 1970, or their thousandths and so on."""
    return None if value is None or value == "" else from_nanos(nanos_of(value, name))


def cell_time(value: Json, name: str) -> datetime | None:
    """`read_time`, and what a spreadsheet makes of a time, where that can be read in one way only."""
    if (days := as_number(value)) is not None and 30_000 < days < 80_000:
        return _SHEET_EPOCH + timedelta(seconds=round(days * 86_400))
    try:
        return read_time(value, name)
    except InvalidInput:
        if not (readings := _readings(" ".join(str(value)[:50].replace(",", " ").split()))):
            raise
    if len(readings) > 1:
        raise AmbiguousTime(f'"{name}" could have the day or the month first; write it as 2026-03-01 09:30')
    return readings.pop()


def _readings(text: str) -> set[datetime]:
    readings = set()
    clocks = [clock for clock in _CLOCKS if clock.count(":") == text.count(":")]
    for day, clock in product(_DAYS + _DAYS_IN_WORDS, clocks):
        with suppress(ValueError):
            readings.add(datetime.strptime(text, day + clock).replace(tzinfo=UTC))
    return readings


def nanos_of(value: Json, name: str) -> int:
    """Nanoseconds since 1970; 0 when there is no time."""
    if value is None or value == "":
        return 0
    try:
        number = as_number(value)
        if number is None or (isinstance(value, str) and len(value) == 8):
            time = datetime.fromisoformat(value.strip().removesuffix(" UTC"))
            nanos = ((time if time.tzinfo else time.replace(tzinfo=UTC)) - _EPOCH) // timedelta(microseconds=1) * 1000
        else:
            nanos = next(int(number * unit) for unit in (10**9, 10**6, 1000, 1) if abs(number * unit) < 10**20)
        from_nanos(nanos)
        return nanos
    except (ValueError, AttributeError, ArithmeticError, StopIteration):
        raise InvalidInput(f'"{name}" should be an ISO time such as 2026-03-01T09:30:00Z') from None


def from_nanos(nanos: int) -> datetime:
    return _EPOCH + timedelta(microseconds=nanos // 1000)
