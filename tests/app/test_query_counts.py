"""No screen or list asks the database once for each row."""

import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from goldenapp.demo import story
from tests.support.crawl import lists_of, screens_of
from tests.support.people import Person, a_case
from tests.support.processes import do_jobs

pytestmark = pytest.mark.standalone

MOST = 40


def add_rows(author, reviewers, count):
    sessions = ({"id": f"more-{n}", "final": "Hello.", "flags": [{"reason": "other"}]} for n in range(count))
    author.call("POST", "/sessions", "\n".join(map(json.dumps, sessions)), slug="demo")
    for n in range(count):
        author.call("POST", "/cases", a_case(f"more-{n}"), slug="demo")
        author.call("POST", f"/cases/more-{n}/submit", slug="demo")
        for reviewer in reviewers[: n % 3]:
            reviewer.call("POST", f"/cases/more-{n}/reviews", {"version": 1, "verdict": "approve"}, slug="demo")
    for _ in range(3):
        author.call("POST", "/runs", {"agent": story.FAULTY, "in_force": True, "trials": 1}, slug="demo")
    do_jobs()


def test_query_counts_stay_small_and_do_not_grow_with_the_data(demo):
    author, admin, *reviewers = (
        Person(f"{role}-{n}", role, "demo") for n, role in enumerate(["author", "admin", "reviewer", "reviewer"])
    )
    addresses = [*screens_of(admin).values(), *lists_of(admin).values()]

    def count(address):
        with CaptureQueriesContext(connection) as queries:
            assert (
                admin.web.get(address, headers={"Authorization": f"Bearer {admin.token}"}, follow=True).status_code
                == 200
            )
        return len(queries)

    assert admin.token
    do_jobs()  # what the first look at a page started
    before = {address: count(address) for address in addresses}
    add_rows(author, reviewers, 15)
    admin.web.get(admin.member.project.url("house_rule_suggestions"))  # so many new sessions start a search
    after = {address: count(address) for address in addresses}
    # A list that was empty may start to load its rows' relations, which takes a few queries in all.
    assert not {
        address: (before[address], now) for address, now in after.items() if now > min(before[address] + 2, MOST)
    }
