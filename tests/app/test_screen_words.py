"""What the screens put into words."""

import pytest
from django.test import Client

from triage.templatetags.common import in_line, moment

pytestmark = pytest.mark.standalone


@pytest.mark.parametrize(
    ("iso", "said"),
    [
        ("2026-03-02T10:00:00Z", "Monday 2 March 2026, 10:00 UTC"),
        ("2026-03-02T23:59:30-05:00", "Monday 2 March 2026, 23:59:30 UTC-05:00"),
        ("2026-03-02", "Monday 2 March 2026, 00:00"),
    ],
)
def test_a_case_s_time_keeps_its_zone(iso, said):
    assert moment(iso) == said


def test_an_audit_entry_s_facts_have_no_brackets():
    facts = {"changed": ["name", "cron"], "is_live": False, "removed": [], "count": 0}
    assert in_line(facts) == "changed name, cron; is live no; removed none; count 0"


def test_a_stale_form_is_explained(db):
    response = Client(enforce_csrf_checks=True).post("/sign-in/", {"username": "admin", "password": "x"})
    assert (response.status_code, "That form is out of date" in response.text) == (403, True)
