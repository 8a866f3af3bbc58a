import pytest
from playwright.sync_api import expect

from tests.support.json_apis import json_handler
from tests.support.tracing_services import KEY, LangSmith, ago

pytestmark = pytest.mark.standalone


def test_an_admin_connects_langsmith_mends_a_slip_and_sees_sessions_come(team, page_as, serve_handler):
    service = LangSmith()
    service.turn("chat-1", "Where is order 7?", "It arrives on Friday.", ago(hours=5), looks_up={"eta": "Friday"})
    page = page_as(team.admin)
    page.goto("/p/shop/settings/pull/")
    page.get_by_role("link", name="Use LangSmith instead").click()
    page.get_by_label("Address").fill(serve_handler(json_handler(service)))
    page.get_by_label("API key").fill(KEY)
    page.get_by_label("Tracing project").fill("suport-agent")
    page.get_by_role("button", name="Save").click()
    status = page.get_by_role("region", name="The last pull")
    expect(status).to_contain_text('no tracing project "suport-agent"')
    page.goto("/p/shop/sessions/")
    page.get_by_role("link", name="See why").click()

    page.get_by_label("Tracing project").fill("support-agent")
    page.get_by_role("button", name="Save").click()
    expect(status).to_contain_text("1 new")
    service.turn("chat-1", "Thanks", "You are welcome.", ago())
    status.get_by_role("button", name="Pull now").click()
    expect(status).to_contain_text("1 updated")
    status.get_by_role("button", name="Pull it all again").click()
    expect(status).to_contain_text("unchanged")
