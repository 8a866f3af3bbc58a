"""Typing what a tool answers, and the time, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.app.test_editor import stored
from tests.app.test_editor_results import FIELDS_AS_TEXT, REAL_TEXT
from tests.app.test_gaps import GAPS, READ, add_session, calling, play  # noqa: F401
from tests.browser.test_editor import add, saved
from tests.support.people import a_case

pytestmark = pytest.mark.standalone

ORDER = {"id": "8", "total": 4471, "paid": True, "note": "Fragile", "items": [{"sku": "A1", "count": 2}]}


def test_a_fixture_starts_from_the_known_fields_and_text_that_holds_fields_is_pointed_out(team, page_as):
    add_session(team, "other", (("get_order", {"order_id": "8"}), ORDER))
    now = "2026-03-01T09:30:15+05:30"
    team.author.post("/cases", a_case(fixtures=[], now=now, expect={"tool_calls": ["get_order"]}))
    page = page_as(team.author)
    page.goto("/p/shop/case/refund-late/edit/")
    page.get_by_role("button", name="Write what get_order answers").click()
    page.get_by_label("id", exact=True).fill("7")
    page.get_by_label("Kind of paid").select_option("No")
    page.locator("[data-add=item]:visible").click()
    page.get_by_label("count", exact=True).fill("3")
    results = [{"id": "7", "paid": False, "items": [{"count": 3}]}]

    turn = page.get_by_role("button", name="Turn it into fields")
    for number, typed in enumerate(FIELDS_AS_TEXT):
        fixture = add(page, "Fixtures", "Add a fixture")
        fixture.get_by_label("Tool").fill(f"get_{number}")
        if number:
            fixture.get_by_label("Kind of value").first.select_option("Text")
        box = fixture.get_by_label("Value", exact=True).first if number else fixture.get_by_label("Name")
        for text in REAL_TEXT if number == 1 else ():
            box.fill(text)
            expect(turn).to_have_count(0)
        box.fill(typed)
        turn.click()
    saved(page)
    assert [one["result"] for one in stored(team)["case"]["fixtures"]] == [*results, *FIELDS_AS_TEXT.values()]
    assert stored(team)["case"]["now"] == now

    page.get_by_text("The user, the time and files").click()
    page.get_by_label("Pick a date and time").fill("2026-04-02T18:05")
    saved(page)
    assert stored(team)["case"]["now"] == "2026-04-02T18:05:00+05:30"


def test_stored_answers_stay_as_they_are_and_untouched_rows_follow_the_tool(team, page_as):
    add_session(team, "other", (("refund", {}), {"refunded": 4}), (("search", {}), [{"sku": "A1"}]))
    fixtures = [{"tool": "refund", "result": "ok"}, {"tool": "search", "result": {}}, {"tool": "refund", "result": ""}]
    team.author.post("/cases", a_case(fixtures=fixtures))
    page = page_as(team.author)
    page.goto("/p/shop/case/refund-late/edit/")
    expect(page.get_by_label("refunded", exact=True)).to_be_visible()
    expect(page.get_by_text("With none, it gives a plain success")).to_be_visible()
    page.get_by_label("Title").fill("Changed")
    saved(page)
    assert stored(team)["case"]["fixtures"] == fixtures

    page.locator('[name="case.fixtures.0.tool"]').fill("search")
    expect(page.get_by_label("sku", exact=True)).to_be_visible()
    page.locator('[name="case.fixtures.0.answer"]').select_option("error")
    page.locator('[name="case.fixtures.0.value.text"]').fill("Code: 500")
    saved(page)
    assert stored(team)["case"]["fixtures"][0] == {"tool": "search", "error": "Code: 500"}
    expect(page.get_by_role("button", name="Turn it into fields")).to_have_count(0)


def test_text_typed_for_a_gap_is_turned_into_fields(team, page_as, play):  # noqa: F811
    add_session(team, "other", (("get_order", {"order_id": "8"}), "Shipped"))
    play(calling(READ))
    page = page_as(team.author)
    page.goto(f"/p/shop/case/refund-late/gaps/fill/?gap={team.viewer.get(GAPS)['items'][0]['id']}")
    expect(page.get_by_label("Kind of value").first).to_have_value("text")
    page.get_by_label("Value", exact=True).fill("dispute_status: open")
    page.get_by_role("button", name="Turn it into fields").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Add this answer").click()
    assert stored(team)["case"]["fixtures"][0]["result"] == {"dispute_status": "open"}
