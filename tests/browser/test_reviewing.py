"""The list and the inbox, as an author and a reviewer use them."""

import pytest
from playwright.sync_api import expect

from tests.support.people import a_case, a_proven_case

pytestmark = pytest.mark.standalone


def test_an_imported_set_is_filtered_submitted_and_approved_by_keyboard_and_at_once(team, page_as):
    for key in "abcd":
        team.author.post("/cases", a_proven_case(key, title=f"Parcel {key}", provenance={"kind": "imported"}))
    team.author.post("/cases", a_case("other", title="Something else"))
    author, reviewer = page_as(team.author), page_as(team.reviewer)

    author.goto("/p/shop/cases/")
    author.get_by_label("Search cases").fill("parcel")
    author.wait_for_url("**/cases/?q=parcel")
    expect(author.get_by_role("link", name="Export CSV")).to_have_attribute("href", "/p/shop/cases/export.csv?q=parcel")
    author.get_by_label("Choose all on this page").check()
    expect(author.get_by_text("4 chosen")).to_be_visible()
    author.get_by_role("button", name="Apply").click()
    expect(author.get_by_text("Submitted 4 cases.")).to_be_visible()

    reviewer.goto("/p/shop/reviews/")
    reviewer.keyboard.press("n")
    reviewer.wait_for_url("**/case/d/")
    reviewer.get_by_label("Comment", exact=True).fill("Half typed")
    reviewer.get_by_text("Discuss this check").first.click()
    reviewer.get_by_label("Your remark on this check").first.fill("Why <b>never</b>?")
    reviewer.locator(".thread").get_by_role("button", name="Post").first.click()
    expect(reviewer.locator(".thread .events").first).to_contain_text("Why <b>never</b>?")
    expect(reviewer.get_by_label("Comment", exact=True)).to_have_value("Half typed")
    assert reviewer.url.endswith("/case/d/")
    reviewer.keyboard.press("a")
    reviewer.wait_for_url("**/case/c/")
    expect(reviewer.get_by_text("Your approval was recorded for d.")).to_be_visible()

    reviewer.goto("/p/shop/reviews/several/?imported")
    reviewer.get_by_label("All 3 on this page").check()
    reviewer.get_by_label("Parcel a").uncheck()
    reviewer.get_by_role("button", name="Approve the 2 ticked").click()
    expect(reviewer.get_by_text("Recorded your 2 reviews. 2 cases still wait for another review.")).to_be_visible()
    assert [item["case"] for item in team.reviewer.get("/reviews")["items"]] == ["a"]


def test_ticks_last_from_page_to_page_and_go_once_they_are_sent(team, page_as):
    for number in range(12):
        team.submitted(a_proven_case(f"c{number}", title=f"Parcel {number:02}"))
    page = page_as(team.reviewer)
    page.goto("/p/shop/reviews/several/")
    page.get_by_label("Parcel 00").check()
    page.get_by_role("link", name="Next").click()
    page.get_by_label("Parcel 11").check()
    page.get_by_role("button", name="Untick the 1 not on this page").click()
    page.go_back()
    expect(page.get_by_role("button", name="Approve the 1 ticked")).to_be_visible()
    expect(page.get_by_label("Parcel 00")).not_to_be_checked()
    page.get_by_label("Parcel 01").check()
    page.reload()
    expect(page.get_by_label("Parcel 01")).to_be_checked()
    page.get_by_role("button", name="Approve the 2 ticked").click()
    expect(page.get_by_text("Recorded your 2 reviews.")).to_be_visible()
    expect(page.get_by_role("button", name="Approve the 0 ticked")).to_be_visible()
    waiting = {item["case"] for item in team.reviewer.get("/reviews")["items"]}
    assert waiting == {f"c{number}" for number in range(12)} - {"c1", "c11"}
