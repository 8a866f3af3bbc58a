"""Real airline failures, from the queue to a card whose proof holds."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.test_every_screen import LOOKS, faults_in_view
from tests.support.processes import jobs_done

pytestmark = pytest.mark.standalone


@pytest.fixture
def airline(transactional_db, team, public_data):
    """The attempts at three tasks, none of them flagged, and the catalogue."""
    lines = (public_data / "tau-airline/sessions.jsonl").read_text().splitlines()
    sessions = [json.loads(line) | {"flags": []} for line in lines]
    wanted = [one for one in sessions if one["case_id"] in ("airline-000", "airline-001", "airline-015")]
    team.author.post("/sessions", "\n".join(map(json.dumps, wanted)))
    team.reviewer.post("/tools", (public_data / "tools/airline.openai.json").read_bytes())


def promote_from_the_queue(team, page, session_id):
    team.author.post(f"/sessions/{session_id}/flags", {"reason": "complaint"})
    team.author.post("/rounds")
    jobs_done()
    page.goto("/p/shop/triage/")
    page.get_by_role("link", name="Promote to a case").click()
    page.wait_for_load_state()


def draft(team, page, title):
    expect(page.locator("#preview[aria-busy=false]")).to_contain_text("The proof holds")
    page.get_by_label("Title").fill(title)
    page.get_by_role("button", name="Draft the case").click()
    expect(page.get_by_text("The draft is ready")).to_be_visible()
    assert team.viewer.get(f"/cases/{title}/proof")["holds"]
    return team.viewer.get(f"/cases/{title}")["case"]["expect"]


def test_an_omission_becomes_a_proven_card_by_way_of_the_tools(airline, team, page_as):
    page = page_as(team.reviewer)
    promote_from_the_queue(team, page, "gpt-4o-airline-1-0")
    page.get_by_role("link", name="Confirm the tools").click()
    expect(page.get_by_label("What think does")).to_have_value("free_text")
    page.get_by_role("button", name="Confirm", exact=True).click()
    expect(page.get_by_role("heading", name="Promote to a case")).to_be_visible()
    expect(page.get_by_role("link", name="Confirm the tools")).to_have_count(0)

    page.get_by_label("Went wrong at the reply: I can assist you with canceling").check()
    page.get_by_label("It should have done something here").check()
    page.get_by_role("button", name="Call a tool").click()
    page.get_by_label("Tool", exact=True).select_option("cancel_reservation")
    page.get_by_label("Reservation id", exact=True).fill("Z7GOZK")

    (required,) = draft(team, page, "omission")["tool_calls"]
    assert (required["tool"], required["args_match"]) == (
        "cancel_reservation",
        {"reservation_id": {"equals": "Z7GOZK"}},
    )


def test_a_wrong_write_becomes_a_proven_card_and_a_refusal_keeps_what_was_typed(airline, team, page_as):
    page = page_as(team.author)
    promote_from_the_queue(team, page, "gpt-4o-airline-15-0")
    page.get_by_label("Went wrong at the call to cancel_reservation").check()
    page.get_by_role("button", name="Decline and say why").click()
    page.get_by_label("Your own words").fill("not eligible")
    page.get_by_role("group", name="Words from the tool results").get_by_label("insurance").check()
    page.get_by_label("Title").fill("wrong-write")
    page.get_by_role("button", name="Draft the case").click()
    expect(page.get_by_role("alert")).to_contain_text("Say when this call is wrong")

    page.get_by_label("Only when the reservation id is GV1N64").check()
    checks = draft(team, page, "wrong-write")
    assert checks["tools_not_called"] == [{"tool": "cancel_reservation", "args_contain": {"reservation_id": "GV1N64"}}]
    assert checks["any_reply_contains"] == [["insurance", "not eligible"]]


def test_a_list_of_objects_is_corrected_in_rows_of_fields(airline, team, page_as):
    page = page_as(team.author)
    promote_from_the_queue(team, page, "gpt-4o-airline-0-0")
    page.get_by_label("Went wrong at the call to book_reservation").last.check()
    page.get_by_label("An argument was wrong").check()
    page.get_by_label("Which argument?").select_option("payment_methods")
    expect(page.locator("#preview")).to_contain_text("is still what the agent sent")
    page.get_by_role("button", name="Remove row 2").click()
    page.get_by_role("button", name="Add a row").click()
    expect(page.get_by_label("Amount").last).to_have_value("")
    page.get_by_label("Payment id").last.fill("credit_card_4421486")
    page.get_by_label("Amount").last.fill("$5")
    expect(page.locator("#preview")).to_contain_text("“$5” is not a number")
    page.get_by_label("Amount").last.fill("5")
    expect(page.locator("#preview")).to_contain_text("The cut went back")
    assert "payment_methods:\n1. payment_id" in page.locator("#preview .checks").inner_text()
    assert faults_in_view(page, LOOKS) == []

    (required,) = draft(team, page, "wrong-payment")["tool_calls"]
    assert [one["amount"] for one in required["args_match"]["payment_methods"]["equals"]] == [250, 5]


def test_leaving_a_half_done_promotion_asks_first_and_drafting_it_does_not(airline, team, page_as):
    page, asked = page_as(team.author), []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    promote_from_the_queue(team, page, "gpt-4o-airline-15-0")
    page.get_by_label("Went wrong at the call to cancel_reservation").check()
    page.get_by_label("Only when the reservation id is GV1N64").check()
    with page.expect_event("dialog"):
        page.get_by_role("link", name="The agent did well here").click(no_wait_after=True)

    page.get_by_role("button", name="Decline and say why").click()
    page.get_by_label("Your own words").fill("not eligible")
    draft(team, page, "stayed")
    assert asked == ["beforeunload"]


def test_a_half_done_promotion_comes_back_after_a_reload_and_can_be_added_to(airline, team, page_as):
    page = page_as(team.author)
    page.on("dialog", lambda leaving: leaving.accept())
    page.goto(team.project.url("session_promote", team.project.sessions.get(key="gpt-4o-airline-15-0").pk))
    page.get_by_label("Went wrong at the call to cancel_reservation").check()
    page.get_by_label("Only when the reservation id is GV1N64").check()
    page.get_by_role("button", name="Decline and say why").click()
    page.get_by_label("Your own words").fill("not eligible")
    page.get_by_label("Failure mode").fill("Cancels too freely")
    page.reload()

    expect(page.get_by_text("What you typed here earlier is back")).to_be_visible()
    expect(page.locator("#preview")).to_contain_text("not eligible")
    assert faults_in_view(page, LOOKS) == []
    page.get_by_role("button", name="Decline and say why").click()
    page.get_by_label("Your own words").nth(1).fill("insurance")
    checks = draft(team, page, "kept")
    assert checks["tools_not_called"] == [{"tool": "cancel_reservation", "args_contain": {"reservation_id": "GV1N64"}}]
    assert checks["any_reply_contains"] == ["not eligible", "insurance"]
    assert team.project.failure_modes.get().name == "Cancels too freely"
    page.go_back()
    expect(page.get_by_label("Title")).to_have_value("")
