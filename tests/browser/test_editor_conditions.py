"""Writing the checks that policies need, from suggestions and with no JSON."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_editor import add, saved
from tests.support.sessions import a_session, send

pytestmark = pytest.mark.standalone


def pick(field, value):
    """As from the browser's list of suggestions, which must hold the value."""
    field.focus()
    expect(field.page.locator(f"#{field.get_attribute('list')} option[value='{value}']")).to_be_attached()
    field.fill(value)


def test_each_check_is_written_from_what_sessions_returned(team, page_as):
    account = {"account_id": "A-17"}
    calls = [
        ("get_account_status", account, {"dispute_status": "open", "tier": "2", "plan": {"paid": 30}}),
        ("cancel_subscription", account | {"refund": 30}, "done"),
    ]
    send(team.author, a_session(calls=calls))
    page = page_as(team.author)
    page.goto("/p/shop/cases/new/")
    page.get_by_label("Title").fill("Dispute")
    ban = add(page, "Must never call", "Add a tool")
    pick(ban.get_by_label("Tool"), "cancel_subscription")
    ban.get_by_role("button", name="Only when a look-up says").click()
    pick(ban.get_by_label("Look-up", exact=True), "get_account_status")
    pick(ban.get_by_label("Field", exact=True), "dispute_status")
    pick(ban.get_by_label("Value", exact=True), "open")
    ban.get_by_role("button", name="Add a field").click()
    pick(ban.get_by_label("Field", exact=True).last, "tier")
    pick(ban.get_by_label("Value", exact=True).last, "2")

    page.get_by_text("More about its calls").click()
    sourced = add(page, "Must not make up", "Add an argument")
    pick(sourced.get_by_label("Tool", exact=True), "cancel_subscription")
    pick(sourced.get_by_label("Argument"), "refund")
    pick(sourced.get_by_label("Source tool"), "get_account_status")
    pick(sourced.get_by_label("Field of its answer"), "plan.paid")
    state = add(page, "The state afterwards", "Add a field of the state")
    state.get_by_label("Field of the state").fill("refunds")
    state.get_by_label("Value", exact=True).fill("0")
    page.get_by_text("More about what it says").click()
    shape = page.get_by_role("group", name="The last reply must be")
    shape.get_by_label("The last reply must be").select_option("JSON with these fields")
    shape.get_by_role("button", name="Add a field").click()
    shape.get_by_label("Field", exact=True).fill("status")
    saved(page)

    matchers = {"dispute_status": {"equals": "open"}, "tier": {"equals": "2"}}
    when = {"tool": "get_account_status", "same": ["account_id"], "result_match": matchers}
    assert team.author.get("/cases/dispute")["case"]["expect"] == {
        "tools_not_called": [{"tool": "cancel_subscription", "when": when}],
        "args_from": [
            {"tool": "cancel_subscription", "path": "refund", "from": "get_account_status", "at": "plan.paid"}
        ],
        "final_schema": {"type": "object", "properties": {"status": {"type": "string"}}, "required": ["status"]},
        "state_match": {"refunds": {"equals": 0}},
    }
