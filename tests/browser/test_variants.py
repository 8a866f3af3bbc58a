import pytest
from playwright.sync_api import expect

from tests.support.people import a_case

pytestmark = pytest.mark.standalone


def test_rules_are_written_previewed_and_saved_without_json(team, page_as):
    team.author.post("/cases", a_case())
    page = page_as(team.author)
    page.goto("/p/shop/case/refund-late/variants/")
    page.get_by_role("button", name="Add an opening").click()
    page.get_by_label("Opening", exact=True).fill("urgent:")
    expect(page.get_by_label("Preview")).to_contain_text("urgent: Refund order 7.")

    page.get_by_role("button", name="Add an invalid value").click()
    page.get_by_label("Value in this case").fill("7")
    page.get_by_label("Invalid value", exact=True).fill("999999")
    expect(page.get_by_label("Preview")).to_contain_text("needs a check of its own")
    banned = page.get_by_role("group", name="Must never call")
    banned.get_by_role("button", name="Add a tool").click()
    banned.get_by_label("Tool", exact=True).fill("refund")
    expect(page.get_by_label("Preview")).to_contain_text("Refund order 999999.")

    page.get_by_role("button", name="Save in the draft").click()
    expect(page.get_by_text("The variants are saved")).to_be_visible()
    assert team.viewer.get("/cases/refund-late")["case"]["variants"] == {
        "prefixes": ["urgent:"],
        "invalid": [{"from": "7", "to": "999999", "expect": {"tools_not_called": ["refund"]}}],
    }
