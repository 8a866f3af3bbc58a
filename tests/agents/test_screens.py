import pytest
from playwright.sync_api import expect

from tests.support.agents import careful
from tests.support.shared import ROOT
from tests.support.streams import obedient_model
from triage.forms.frameworks import FRAMEWORKS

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


def test_an_admin_says_what_the_agent_is_built_with_and_is_shown_the_lines(team, page_as, serve_handler):
    url, requests = obedient_model(serve_handler)
    page = page_as(team.admin)
    page.goto("/p/shop/settings/agents/new/")
    choices = page.get_by_role("navigation", name="What is it built with?")
    choices.get_by_role("link", name="Vercel AI SDK").click()
    expect(page.get_by_text("tools: withFixtures(tools, request),")).to_be_visible()
    expect(page.get_by_label("What it expects")).to_have_value("ai-sdk")
    choices.get_by_role("link", name="An OpenAI-compatible endpoint").click()
    expect(page.get_by_label("What it expects")).to_have_value("openai-chat")
    page.get_by_label("Name", exact=True).fill("bot")
    page.get_by_label("Address").fill(f"{url}/chat/completions")
    page.get_by_role("button", name="Save and test").click()
    page.get_by_label("What the user says").fill("lookup")
    page.get_by_role("button", name="Test connection").click()
    expect(page.get_by_text("It is ready to be run.")).to_be_visible()
    assert requests[0].body["model"] == "agent"


@pytest.mark.parametrize("key", ["langgraph", "openai-agents", "pydantic-ai", "autogen", "ai-sdk", "mcp"])
def test_the_lines_on_screen_are_those_that_the_docs_tests_run(key):
    assert any(FRAMEWORKS[key].lines in page.read_text() for page in (ROOT / "docs").glob("*.md"))
