from datetime import datetime

import pytest

from triage.core.errors import InvalidInput
from triage.core.schedule import CronSchedule, zone_named

pytestmark = pytest.mark.standalone


def at(text):
    return datetime.fromisoformat(f"2027-{text}Z")


@pytest.mark.parametrize(
    ("cron", "after", "ticks"),
    [
        # Berlin skips 02:00 to 03:00 on 28 March, and has it twice on 31 October.
        ("30 2 * * *", "03-27T00:00", ["03-27T01:30", "03-28T01:00", "03-29T00:30"]),
        ("30 2 * * *", "10-30T12:00", ["10-31T00:30", "11-01T01:30"]),
        ("30 2 * * *", "10-31T01:10", ["11-01T01:30"]),
        ("0 * * * *", "10-30T23:30", ["10-31T00:00", "10-31T01:00", "10-31T02:00"]),
        ("@daily", "03-27T12:00", ["03-27T23:00", "03-28T22:00"]),
    ],
)
def test_each_tick_comes_once_across_daylight_saving(cron, after, ticks):
    time = at(after)
    assert [time := CronSchedule(cron, "Europe/Berlin").next_after(time) for _ in ticks] == [*map(at, ticks)]


@pytest.mark.parametrize("cron", ["nightly", "* * * * * *", "61 * * * *", "0 0 30 2 *", "*/0 * * * *", "² * * * *"])
def test_a_schedule_that_cannot_run_is_refused_by_name(cron):
    with pytest.raises(InvalidInput, match="The schedule"):
        CronSchedule(cron).next_after(at("01-01T00:00"))


def test_a_zone_is_found_in_any_case_or_refused():
    assert zone_named(" europe/berlin") == "Europe/Berlin"
    with pytest.raises(InvalidInput, match="not a time zone"):
        zone_named("Europe")
