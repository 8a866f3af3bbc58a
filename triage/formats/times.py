"""Times, as logs and exports write them."""

from datetime import UTC, datetime, timedelta

from triage.core.errors import InvalidInput
from triage.core.values import Json, as_number

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def read_time(value: Json, name: str = "started_at") -> datetime | None:
    """An ISO time (UTC unless it says otherwise), or seconds since 1970, or their thousandths and so on."""
    return None if value is None or value == "" else from_nanos(nanos_of(value, name))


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
