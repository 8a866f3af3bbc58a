import pytest
from playwright.sync_api import expect

from tests.support.agents import careful

pytestmark = pytest.mark.standalone


def test_an_admin_connects_an_endpoint_mends_a_slip_and_tests_it(team, page_as, serve_agent):
    page = page_as(team.admin)
    page.goto("/p/shop/settings/agents/new/")
    page.get_by_label("Name").fill("bot")
    page.get_by_label("Address").fill(serve_agent(careful))
    page.get_by_label("Secret headers").fill("a bare token")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Name: value")
    page.get_by_label("Secret headers").fill("X-Key: a-real-token")
    page.get_by_role("button", name="Save").click()
    page.get_by_label("What the user says").fill("Where is order 7?")
    page.get_by_role("button", name="Test connection").click()
    expect(page.get_by_text("It is ready to be run.")).to_be_visible()
    assert "a-real-token" not in page.content()
