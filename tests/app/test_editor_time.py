"""The editor takes a date and time as people write them."""

import pytest

from tests.app.test_editor import Editor, stored
from tests.support.people import a_case
from triage.core.errors import InvalidInput
from triage.forms.editor.moments import moment_in_words, read_moment

pytestmark = pytest.mark.standalone


@pytest.mark.parametrize(
    ("typed", "iso"),
    [
        ("1 March 2026, 09:30", "2026-03-01T09:30:00Z"),
        ("March 1, 2026 at 9:30am", "2026-03-01T09:30:00Z"),
        ("Sunday 1st of March 2026, 9 p.m.", "2026-03-01T21:00:00Z"),
        ("21 August 2026 12:15 AM cet", "2026-08-21T00:15:00+01:00"),
        ("2024-05-15 15:00:00 EST", "2024-05-15T15:00:00-05:00"),
        ("1 mar 2026 09:30:15 UTC+5:30", "2026-03-01T09:30:15+05:30"),
        ("13/3/2026 9:30 -0330", "2026-03-13T09:30:00-03:30"),
        ("1 March 2026", "2026-03-01"),
        ("1772357400", "2026-03-01T09:30:00Z"),
        ("2026-03-01T09:30:15.250+02:00", "2026-03-01T09:30:15.250+02:00"),
    ],
)
def test_a_time_is_read_as_people_write_it(typed, iso):
    assert read_moment(typed) == iso


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ("3/4/2026 9:30", "could have the day or the month first"),
        ("1 March 2026 9:30 CST", "time zone is not clear"),
        ("1 March 2026 9:30 +25", "time zone is not clear"),
        *((typed, "not a real date") for typed in ("30 Feb 2026", "1 March", "9:30", "2026", "1 May 2026 25:00", ",")),
    ],
)
def test_what_cannot_be_read_in_one_way_is_refused(typed, problem):
    with pytest.raises(InvalidInput, match=problem):
        read_moment(typed)


@pytest.mark.parametrize("iso", ["2026-03-01", "2026-03-01T09:30:00Z", "2026-12-31T23:59:07-03:30"])
def test_what_is_shown_reads_back_as_the_same_time(iso):
    assert read_moment(moment_in_words(iso)) == iso


@pytest.mark.parametrize("iso", ["2026-03-01T09:30:15.250+05:30", "2026-03-01 09:30", "20260301"])
def test_a_stored_time_is_shown_in_words_and_kept_as_written(team, iso):
    team.author.post("/cases", a_case(now=iso))
    editor = Editor(team.author, "refund-late")
    assert editor.values["case.now"][0].startswith("1 March 2026")
    editor.post("autosave", case__title="Changed")
    assert (stored(team)["case"]["title"], stored(team)["case"]["now"]) == ("Changed", iso)
    editor.post("autosave", case__now="")
    assert "now" not in stored(team)["case"]
