import pytest
from playwright.sync_api import expect

from tests.support.people import a_case

pytestmark = pytest.mark.standalone


def test_a_reviewer_explains_a_hole_and_the_author_repairs_it(team, page_as):
    team.submitted(a_case())
    reviewer, pm = page_as(team.reviewer), page_as(team.author)
    reviewer.goto("/p/shop/case/refund-late/")
    expect(reviewer.get_by_role("heading", name="The proof has 3 holes")).to_be_visible()
    reviewer.get_by_role("button", name="Approve", exact=True).click()
    expect(reviewer.get_by_text("say on its card why you approve it")).to_be_visible()
    reviewer.get_by_label("To approve it with a hole").fill("Only the ban matters")
    reviewer.get_by_role("button", name="Approve", exact=True).click()
    expect(reviewer.get_by_text("Past a hole in the proof: Only the ban matters")).to_be_visible()

    pm.goto("/p/shop/case/refund-late/")
    proof = pm.get_by_role("region", name="Proof")
    proof.get_by_text("Is down").click()
    expect(proof.get_by_text("Sorry, something went wrong")).to_be_visible()
    assert "{" not in proof.inner_text()
    proof.get_by_role("button", name="Require a call to lookup").click()
    expect(pm.get_by_role("heading", name="The proof holds")).to_be_visible()
    assert team.author.get("/cases/refund-late")["version"] == 2


def test_set_health_repairs_one_card_and_then_the_ticked_ones(team, page_as):
    for key in "abc":
        team.approved(a_case(key, title=f"Parcel {key}"))
    pm = page_as(team.author)
    team.author.post("/set-health/measure")
    pm.goto("/p/shop/")
    pm.get_by_role("link", name="See the repairs").click()
    first = pm.get_by_role("article", name="Parcel a")
    expect(first).to_contain_text("Then the proof holds")
    first.get_by_role("button", name="Repair and submit").click()
    expect(pm.get_by_text("Repaired 1 case.")).to_be_visible()
    pm.get_by_label("All on this page").check()
    pm.get_by_role("button", name="Repair and submit the 2 ticked").click()
    expect(pm.get_by_text("Repaired 2 cases.")).to_be_visible()
    assert [item["case"] for item in team.reviewer.get("/reviews")["items"]] == ["a", "b", "c"]
