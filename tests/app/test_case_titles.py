"""Screens name a case by its title. The API keeps to ids."""

import pytest
from django.utils.html import escape, strip_tags

from tests.support.agents import careful, careless
from tests.support.people import a_case
from tests.support.runs import Switchable, connect, run, screen

TITLE = "Refuses a <late> refund"


@pytest.fixture
def bot(team, serve_agent):
    bot = Switchable(careless)
    connect(team, "bot", serve_agent(bot))
    team.approved(a_case(title=TITLE, tags=["all"]))
    team.author.post("/suites", {"name": "Nightly", "agents": ["bot"], "trials": 1})
    return bot


def test_a_gate_links_each_blocking_case_by_its_title(team, bot):
    report = run(team, suite="Nightly")
    assert report["reasons"][0] == "1 blocking case failed: refund-late."
    result = team.project.url("result", report["id"], "refund-late")
    for route in (["overview"], ["run", report["id"]], ["suite", team.project.suites.get().pk]):
        page = screen(team.viewer, *route)
        assert f'<a href="{result}" title="refund-late">{escape(TITLE)}</a>' in page
        assert "failed: refund-late" not in strip_tags(page)


def test_a_case_that_the_run_does_not_have_keeps_its_id(team, bot):
    report = run(team, suite="Nightly")
    team.project.runs.update(decision={"reasons": ["2 blocking cases failed: refund-late, <gone>."]})
    assert "<code>&lt;gone&gt;</code>" in screen(team.viewer, "run", report["id"])


def test_the_grid_gives_the_title_and_then_the_id(team, bot):
    run(team, suite="Nightly")
    page = screen(team.viewer, "suite", team.project.suites.get().pk)
    assert f'/history/">{escape(TITLE)}</a> <span class="sub">refund-late</span>' in page


def test_a_comparison_gives_the_title_of_a_case_that_only_the_baseline_has(team, bot):
    bot.answer = careful
    team.approved(a_case("other", input="Hello."))
    before, after = run(team, suite="Nightly"), run(team, agent="bot", cases=["other"], trials=1)
    assert f">{escape(TITLE)}</a>" in screen(team.viewer, "compare", before=before["id"], after=after["id"])
