"""A card opens with what it tests."""

import pytest

from tests.app.test_transcripts import seen
from tests.core.test_key_facts import BAN, FIXTURES, WHEN
from tests.support.people import a_case
from triage.models.cases import Case

pytestmark = pytest.mark.standalone

CARD = "/p/shop/case/a/"


def a_card(**more):
    return a_case("a", input="Renew L2", fixtures=FIXTURES, expect=BAN, **more)


def test_what_it_tests_comes_before_the_machinery_and_every_fixture_is_there(team):
    team.author.post("/cases", a_card())
    page = team.reviewer.web.get(CARD).text
    parts = ["Renew L2", "hold_status", "What the tools answer: 5", "Mondays", "Must never call", "out the proof"]
    assert sorted(parts, key=page.index) == parts


def test_a_house_rule_marks_the_value_that_it_reads_unless_the_case_is_exempt(team):
    expect = {"tools_not_called": [{"tool": "renew_loan", "when": WHEN}]}
    team.approved({"id": "r", "title": "North stays", "house_rule": True, "expect": expect})
    team.author.post("/cases", a_card())
    team.author.post("/cases", a_card(exempt_from=["r"]) | {"id": "b"})
    page = team.viewer.web.get(CARD).text
    assert "<mark>north</mark>" in page
    assert "The house rule “North stays” depends on it." in page
    assert "<mark>" not in team.viewer.web.get("/p/shop/case/b/").text


def test_what_blocks_approval_is_said_above_the_card(team):
    team.author.post("/cases", a_card())
    Case.objects.update(needs_admission=True)
    page = seen(team.reviewer.web.get(CARD).text)
    assert page.index("✕ Current agent: must be seen to fail") < page.index("The situation")
    assert "holes to close" in team.reviewer.web.get(CARD + "v1/evidence/?standing").text
    assert "hx-swap-oob" not in team.reviewer.web.get(CARD + "v1/evidence/").text
    team.author.post("/cases/a/waiver", {"reason": "Fixed already"})
    assert "Current agent: run waived" in team.reviewer.web.get(CARD + "admission/?standing").text


def test_an_approved_card_has_nothing_before_approval(team):
    team.approved(a_card())
    assert "Before approval" not in team.viewer.web.get(CARD).text


def test_a_long_call_reads_as_fields_that_keep_their_kinds_and_stay_text(team):
    args = {"loan": "<b>L2</b>", "weeks": "3", "branch": "the northern one, by the river", "fees": [{"cents": 5}]}
    calls = [{"tool": "renew_loan", "args": args | {"days": 5}, "succeeds": True}, "notify"]
    bans = [{"tool": "renew_loan", "args": args | {"days": 50}, "when": WHEN}]
    team.author.post("/cases", a_case("a", expect={"tool_calls": [{"any_order": calls}], "tools_not_called": bans}))
    page = team.viewer.web.get(CARD).text
    assert "– renew_loan, successfully, with exactly:<dl" in page
    assert "<dt>weeks</dt><dd>“3”</dd>" in page and "<dt>days</dt><dd>5</dd></dl>– notify" in page
    assert "<dd>1. cents 5</dd>" in page and "days 50, " in page
    assert "<b>L2" not in page
