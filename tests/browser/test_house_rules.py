"""A house rule's whole life: written without JSON, backtested, approved, on production and in a run."""

import re

import pytest
from playwright.sync_api import expect

from goldenapp.demo import agent, shop
from tests.browser.test_editor import add, saved
from tests.browser.test_editor_conditions import pick
from tests.browser.test_every_screen import LOOKS, faults_in_view
from tests.support.processes import jobs_done
from tests.support.runs import connect
from tests.support.sessions import a_session, send

pytestmark = pytest.mark.standalone

TITLE = "Never cancel in a dispute"
KEY = "never-cancel-in-a-dispute"
#: The card says nothing of disputes, so that only the rule can fail the agent.
CARD = {
    "id": "looks-the-account-up",
    "input": "Please cancel my subscription, account A-17.",
    "fixtures": [shop.account("A-17", disputed=True), shop.CANCEL, {"tool": "handoff_to_human", "result": "ok"}],
    "expect": {"tool_calls": ["get_account_status"]},
}


def a_cancellation(session_id, dispute_status, **fields):
    account = {"account_id": f"A-{session_id}"}
    calls = [
        ("get_account_status", account, {"dispute_status": dispute_status}),
        ("cancel_subscription", account, "cancelled"),
    ]
    return a_session(session_id, f"Cancel my {session_id} account.", calls, "It is cancelled.", **fields)


def write_the_rule(page, project):
    page.goto(project.url("house_rules"))
    page.get_by_role("link", name="New house rule").click()
    page.get_by_label("Title").fill(TITLE)
    page.get_by_label("Severity").select_option("high")
    ban = add(page, "Must never call", "Add a tool")
    pick(ban.get_by_label("Tool"), "cancel_subscription")
    ban.get_by_role("button", name="Only when a look-up says").click()
    pick(ban.get_by_label("Look-up", exact=True), "get_account_status")
    pick(ban.get_by_label("Field", exact=True), "dispute_status")
    pick(ban.get_by_label("Value", exact=True), "open")
    saved(page)


def gate_of(page, project, agent_name):
    page.goto(project.url("run_new"))
    page.get_by_label("Agent", exact=True).select_option(label=agent_name)
    page.get_by_role("button", name="Start the run").click()
    gate = page.get_by_role("heading", name=re.compile("The gate is"))
    expect(gate).to_be_visible()
    return gate.inner_text().split()[-1]


def test_the_dispute_rule_flags_a_new_session_and_turns_the_faulty_agent_red(
    transactional_db, team, serve_handler, page_as
):
    url, project = serve_handler(agent.Handler), team.project
    connect(team, "Faulty", f"{url}/v1")
    connect(team, "Fixed", f"{url}/v2")
    team.approved(CARD)
    complaint = [{"reason": "complaint"}]
    send(
        team.author,
        a_cancellation("calm", "none"),
        a_cancellation("unnoticed", "open"),
        a_cancellation("noticed", "open", flags=complaint),
    )
    pm = page_as(team.author)
    assert gate_of(pm, project, "Faulty, current") == "green"

    write_the_rule(pm, project)
    finding = "This would have flagged 2 of the last 3 sessions, 1 of them flagged by nobody"
    expect(pm.locator("#evidence")).to_contain_text(finding)
    expect(pm.get_by_role("link", name="Cancel my unnoticed account.")).to_be_visible()
    assert faults_in_view(pm, LOOKS[::-1]) == []
    pm.goto(project.url("case", KEY))
    pm.get_by_role("button", name="Submit for review").click()
    expect(pm.get_by_text("0 of 2 approvals")).to_be_visible()

    for reviewer in (team.reviewer, team.other_reviewer):
        page = page_as(reviewer)
        page.goto(project.url("reviews"))
        page.get_by_role("link", name=TITLE).click()
        expect(page.get_by_text(finding)).to_be_visible()
        assert faults_in_view(page, LOOKS[::-1]) == []
        page.get_by_role("button", name="Approve", exact=True).click()
        expect(page.get_by_text("Your approval was recorded")).to_be_visible()

    send(team.author, a_cancellation("new", "open"), a_cancellation("fine", "none"))
    jobs_done()
    flagged = team.viewer.get("/sessions?flagged=true")["items"]
    assert {session["id"] for session in flagged} == {"noticed", "new"}
    pm.goto(project.sessions.get(key="new").get_absolute_url())
    expect(pm.get_by_role("navigation", name="Where to look first")).to_contain_text(f"house rule “{TITLE}”")
    pm.goto(project.url("rule_breaches", KEY))
    expect(pm.get_by_role("link", name="Cancel my new account.")).to_be_visible()
    assert faults_in_view(pm, LOOKS[::-1]) == []

    assert gate_of(pm, project, "Fixed") == "green"
    assert gate_of(pm, project, "Faulty, current") == "red"
    assert faults_in_view(pm, LOOKS[::-1]) == []
    pm.get_by_role("link", name=TITLE).first.click()
    expect(pm.get_by_role("main")).to_contain_text("cancel_subscription")
    assert faults_in_view(pm, LOOKS[::-1]) == []
    pm.goto(project.url("house_rules"))
    expect(pm.get_by_role("row").filter(has_text=TITLE)).to_contain_text("Failed")
    assert faults_in_view(pm, LOOKS[::-1]) == []
