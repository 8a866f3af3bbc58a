"""Back, Forward, reload and a colleague's save, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.agents import careful
from tests.support.people import a_case
from tests.support.processes import wait_for

pytestmark = pytest.mark.standalone

CARD = "/p/shop/case/refund-late/"
EDITOR = f"{CARD}edit/"
BACK = "What you typed here earlier is back."
CALLS = [{"tool": "find", "succeeds": True}, {"tool": "charge", "succeeds": False}, {"tool": "tell", "succeeds": True}]
FIXTURES = [{"tool": "find", "result": "found"}, {"tool": "charge", "error": "declined"}]


def stored(team):
    return team.viewer.get("/cases/refund-late")["case"]


def colleague_saves(team, case):
    seen = {"base_version": 1, "base_revision": team.reviewer.get("/cases/refund-late")["revision"]}
    team.reviewer.put("/cases/refund-late", {"case": case, "reason": "Clearer."} | seen)


def kept(page):
    return page.evaluate("Object.entries(sessionStorage).filter(([key]) => !key.startsWith('htmx')).join()")


def saved(page):
    expect(page.locator("#status")).to_have_text("Saved")


def done_then_back_and_one_letter(page):
    page.get_by_role("button", name="Done").click()
    page.wait_for_url(f"**{CARD}")
    page.go_back()
    page.get_by_label("Title").press_sequentially("x")
    saved(page)


def test_going_back_to_the_editor_changes_nothing_but_what_is_typed(team, page_as):
    team.author.post("/cases", a_case(expect={"tool_calls": CALLS}, fixtures=FIXTURES))
    page = page_as(team.author)
    page.goto(EDITOR)
    page.locator('[data-name="case.expect.tool_calls"] > ol > li > .handles [data-remove]').first.click()
    done_then_back_and_one_letter(page)
    case = stored(team)
    assert (case["title"], case["expect"]["tool_calls"], case["fixtures"]) == ("x", CALLS[1:], FIXTURES)

    page.locator('[data-name="case.fixtures"] > ol > li > .handles [data-move=down]').first.click()
    done_then_back_and_one_letter(page)
    assert stored(team)["fixtures"] == FIXTURES[::-1]

    page.get_by_role("button", name="Done").click()
    page.wait_for_url(f"**{CARD}")
    colleague_saves(team, stored(team) | {"input": "Theirs", "severity": "low"})
    page.go_back()
    page.get_by_label("Title").fill("Mine")
    saved(page)
    assert [stored(team)[name] for name in ("title", "input", "severity")] == ["Mine", "Theirs", "low"]


def test_an_unsaved_change_to_a_frozen_case_comes_back_and_never_covers_a_colleague_s(team, page_as):
    team.submitted(a_case())
    page = page_as(team.author)
    page.on("dialog", lambda leaving: leaving.accept())
    page.goto(CARD)
    page.goto(EDITOR)
    words = page.get_by_role("group", name="The reply must mention")
    words.get_by_role("button", name="Add words").click()
    words.get_by_label("Words", exact=True).fill("sorry")
    page.get_by_label("Reason for the change").fill("Kinder.")
    page.go_back()
    page.go_forward()
    expect(page.get_by_text(BACK)).to_be_visible()
    expect(page.locator("#status")).to_have_text("Not saved yet")
    words.get_by_role("button", name="Add words").click()
    words.get_by_label("Words", exact=True).last.fill("policy")

    colleague_saves(team, a_case(title="Theirs"))
    page.reload()
    expect(page.get_by_label("Title")).to_have_value("Theirs")
    expect(words.get_by_label("Words", exact=True)).to_have_count(0)
    page.get_by_role("button", name="Bring mine back").click()
    expect(page.get_by_label("Reason for the change")).to_have_value("Kinder.")
    page.get_by_role("button", name="Combine their changes with mine").click()
    saved(page)
    assert (stored(team)["title"], stored(team)["expect"]["final_contains"]) == ("Theirs", ["sorry", "policy"])
    page.reload()
    saved(page)
    assert kept(page) == ""


def test_the_suite_s_form_keeps_its_text_and_a_colleague_s_schedule(team, page_as):
    team.admin.post("/agents", {"name": "bot", "url": "http://127.0.0.1:9/chat"})
    settings = {"name": "Nightly", "agents": ["bot"]}
    pk = team.author.post("/suites", settings)["id"]
    page = page_as(team.author)
    name, schedule = page.get_by_label("Name", exact=True), page.get_by_label("Schedule")
    page.goto("/p/shop/suites/")
    page.goto(f"/p/shop/suites/{pk}/edit/")
    name.fill("A slip")
    with page.expect_navigation():  # a page that the browser froze and woke is loaded afresh
        page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
    expect(name).to_have_value("A slip")
    page.get_by_role("button", name="Discard it").click()
    expect(name).to_have_value("Nightly")

    name.fill("Mine")
    page.get_by_label("Policy").check()
    page.go_back()
    page.go_forward()
    expect(page.get_by_text(BACK)).to_be_visible()
    expect(page.get_by_label("Policy")).to_be_checked()

    team.reviewer.put(f"/suites/{pk}", settings | {"cron": "0 2 * * *"})
    page.reload()
    expect(page.get_by_role("button", name="Bring mine back")).to_be_visible()
    expect(name).to_have_value("Nightly")
    page.get_by_role("button", name="Bring mine back").click()
    expect(schedule).to_have_value("0 2 * * *")

    team.reviewer.put(f"/suites/{pk}", settings | {"cron": "0 6 * * 1"})
    page.get_by_role("button", name="Save the suite").click()
    expect(page.get_by_role("alert")).to_contain_text("0 6 * * 1")
    page.get_by_role("button", name="Combine their changes with mine").click()
    expect(page.get_by_text("The suite was saved.")).to_be_visible()
    page.go_back()
    expect(name).to_have_value("Mine")
    expect(schedule).to_have_value("0 6 * * 1")
    expect(page.get_by_label("Policy")).to_be_checked()
    assert kept(page) == ""


def test_variant_rules_outlast_leaving_their_tab(team, page_as):
    team.author.post("/cases", a_case())
    page = page_as(team.author)
    page.goto(f"{CARD}variants/")
    page.get_by_role("button", name="Add an opening").click()
    page.get_by_label("Opening", exact=True).fill("urgent:")
    page.goto(CARD)
    page.goto(f"{CARD}variants/")
    expect(page.get_by_label("Preview")).to_contain_text("urgent: Refund order 7.")
    colleague_saves(team, a_case(title="Theirs"))
    page.get_by_role("button", name="Save in the draft").click()
    expect(page.get_by_text("The variants are saved")).to_be_visible()
    assert (stored(team)["title"], stored(team)["variants"]) == ("Theirs", {"prefixes": ["urgent:"]})


def test_recording_one_finding_keeps_what_was_typed_for_the_next(team, page_as, serve_agent):
    criteria = [{"id": "why", "text": "It gives the reason"}, {"id": "kind", "text": "It is kind"}]
    team.author.post("/cases", a_case(expect={"criteria": criteria}))
    agent = team.admin.post("/agents", {"name": "bot", "url": serve_agent(careful)})
    run = team.author.post("/runs", {"agent": agent["id"], "cases": ["refund-late"], "trials": 1})
    wait_for(lambda: team.viewer.get(f"/runs/{run['id']}").get("gate"))
    page = page_as(team.reviewer)
    page.goto(f"/p/shop/runs/{run['id']}/case/refund-late/")
    first, second = page.locator("#criteria form").all()
    for form, reason in ((first, "It names the age."), (second, "Too curt.")):
        form.get_by_role("radio").first.check()
        form.get_by_label("Reason").fill(reason)
    first.get_by_role("button", name="Record my finding").click()
    expect(page.get_by_text("Your finding was recorded.")).to_be_visible()
    expect(second.get_by_label("Reason")).to_have_value("Too curt.")
    expect(second.get_by_role("radio").first).to_be_checked()
    expect(first.get_by_label("Reason")).to_have_value("")


def test_no_secret_is_kept_and_signing_out_drops_the_rest(team, page_as):
    page = page_as(team.admin)
    secrets = {
        "agents/new": ("Name", "Secret headers"),
        "judge": ("Model", "API key"),
        "repo": ("Folder", "Address", "Token or private key", "Token for pull requests"),
        "redaction": ("Never replace", "Try them on", "Name or other text"),
    }
    for path, (plain, *hidden) in secrets.items():
        page.goto(f"/p/shop/settings/{path}/")
        page.get_by_label(re.compile(rf"^\s*{plain}")).first.fill("plain-text")
        for label in hidden:
            page.get_by_label(label).first.fill("https://me:hush@127.0.0.1/" if label == "Address" else "hush")
    page.reload()
    assert (kept(page).count("plain-text"), kept(page).count("hush")) == (4, 0)
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/sign-in/**")
    assert kept(page) == ""
