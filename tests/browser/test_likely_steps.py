"""From a suggested rule to a marked step, and from a mark or a model's suggestion to a card."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.test_every_screen import LOOKS, faults_in_view
from tests.browser.test_promotion import draft
from tests.support.models import code_in, model_server, said
from tests.support.processes import jobs_done
from tests.support.talk import agent, called, send, send_unlabelled, talk, user

pytestmark = pytest.mark.standalone


def test_a_suggested_rule_marks_a_step_and_promotion_opens_on_it(transactional_db, team, public_data, page_as):
    send_unlabelled(team.author, public_data / "tau-airline/sessions.jsonl")
    page = page_as(team.author)
    page.goto(team.project.url("house_rules"))
    page.get_by_role("link", name="Suggestions from traffic").click()
    rule = page.get_by_role("region", name="Get the user's yes")
    expect(rule).to_contain_text("with no yes")
    assert faults_in_view(page, LOOKS[::-1]) == []
    rule.get_by_role("button", name="Make a draft").click()
    expect(page.get_by_text("The draft is ready")).to_be_visible()
    key = team.project.cases.get().key
    team.author.post(f"/cases/{key}/submit")
    team.approve(key)

    team.author.post("/sessions/gpt-4o-airline-13-0/flags", {"reason": "complaint"})
    team.author.post("/rounds")
    jobs_done()
    session = team.project.sessions.get(key="gpt-4o-airline-13-0")
    page.goto(team.project.url("triage"))
    marks = page.get_by_role("navigation", name="Where to look first")
    expect(marks).to_be_visible()
    assert faults_in_view(page, LOOKS[::-1]) == []
    page.goto(session.get_absolute_url())
    expect(marks.get_by_role("listitem").first).to_contain_text("Breaks the house rule")
    marks.get_by_role("link", name="Called update_reservation_flights").first.click()
    expect(page.locator(".step:target")).to_be_in_viewport()

    page.get_by_role("link", name="Promote to a case").click()
    expect(page.locator("[name=step]:checked")).to_be_in_viewport()
    expect(page.get_by_role("group", name="Ask first")).to_be_visible()
    expect(page.locator("#preview")).to_contain_text("What the card checks")
    assert faults_in_view(page, LOOKS[::-1]) == []


@pytest.mark.parametrize(
    "proposal",
    [
        {"mistake": "wrong_argument", "argument": "amount", "detail": 50},
        {
            "mistake": "not_called",
            "instead": [{"call": {"tool": "refund", "args": {"order_id": "A-17", "amount": 50}}}],
        },
    ],
)
def test_a_models_suggestion_fills_in_the_form(transactional_db, team, page_as, serve_handler, proposal):
    refund = called("refund", order_id="A-17", amount=80)
    send(team.author, one=talk(user("Refund 50 of the 80 on order A-17."), refund, agent("Done.")))
    proposal = proposal | {"title": "part-refund", "reason": "It refunded all 80.", "message": 1, "call": 0}
    url, _ = model_server(serve_handler, lambda request: said(json.dumps(proposal | {"code": code_in(request)})))
    team.admin.put("/judge", {"url": url, "options": {"model": "m-1"}})
    page = page_as(team.author)
    page.goto(team.project.url("session_promote", team.project.sessions.get().pk))
    page.get_by_role("button", name="Suggest").click()
    page.get_by_role("link", name="Use it").click()
    expect(page.get_by_label("Title")).to_have_value("part-refund")
    expect(page.get_by_text("Suggested by a model, m-1")).to_be_visible()
    expect(page.locator("#preview")).to_contain_text("The proof holds")
    assert faults_in_view(page, LOOKS[::-1]) == []

    (required,) = draft(team, page, "part-refund")["tool_calls"]
    assert required["args_match"] == {"order_id": {"equals": "A-17"}, "amount": {"equals": 50}}
