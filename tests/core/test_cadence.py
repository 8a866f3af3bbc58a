from datetime import UTC, date, datetime, timedelta
from itertools import pairwise

import pytest

from triage.core.cadence import Cadence

pytestmark = pytest.mark.standalone

START = datetime(2026, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "America/Santiago", "Pacific/Kiritimati", "Pacific/Niue"])
@pytest.mark.parametrize(("weeks", "hour"), [(1, 0), (1, 2), (2, 23)])
def test_due_days_are_evenly_spaced_sundays_through_both_clock_changes(zone, weeks, hour):
    cadence = Cadence(weeks, 6, hour, zone, START)
    due = [cadence.last_due(START + timedelta(hours=hours)) for hours in range(0, 24 * 365, 5)]
    days = list(dict.fromkeys(filter(None, due)))
    assert due[0] is None
    assert {day.weekday() for day in days} == {6}
    assert {later - earlier for earlier, later in pairwise(days)} == {timedelta(weeks=weeks)}


def test_a_round_keeps_its_local_hour_when_the_clocks_change():
    cadence = Cadence(1, 0, 9, "America/New_York", START)
    assert [cadence.opens_at(date(2026, 3, day)).hour for day in (2, 9)] == [14, 13]
    assert cadence.last_due(datetime(2026, 3, 9, 12, 59, tzinfo=UTC)) == date(2026, 3, 2)
    assert cadence.last_due(datetime(2026, 3, 9, 13, tzinfo=UTC)) == date(2026, 3, 9)
