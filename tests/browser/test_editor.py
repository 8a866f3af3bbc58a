"""Writing a case in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.app.test_editor import AWKWARD, MARKUP
from tests.app.test_editor_stand_ins import TOOLS as TYPED_TOOLS
from tests.app.test_editor_stand_ins import a_promoted_case
from tests.support.agents import careful
from tests.support.examples import a_session
from tests.support.people import a_case

pytestmark = pytest.mark.standalone

KEY = "cancelling-while-a-dispute-is-open"
REQUEST = "Please cancel my subscription"
TOOLS = [
    {"name": name, "input_schema": {"properties": {"account_id": {"type": "string"}}}}
    for name in ("get_account_status", "cancel_subscription", "handoff_to_human")
]


def add(page, rows, button):
    """Add a row to a list, and give the row."""
    group = page.get_by_role("group", name=rows)
    group.get_by_role("button", name=button).last.click()
    return group.locator("> ol > li").last


def saved(page):
    expect(page.locator("#status")).to_have_text("Saved")


def write_the_subscription_card(page):
    page.goto("/p/shop/cases/new/")
    page.get_by_label("Title").fill("Cancelling while a dispute is open")
    expect(page.get_by_label("Id", exact=True)).to_have_attribute("placeholder", KEY)
    page.get_by_label("Severity").select_option("high")
    page.get_by_label("What the user says").fill(REQUEST)
    known = add(page, "The agent knows", "Add a field")
    known.get_by_label("Name").fill("dispute_status")
    known.get_by_label("Value", exact=True).fill("open")
    for tool in ("handoff_to_human", "get_account_status"):
        step = add(page, "Must call", "Add a call")
        step.get_by_label("Tool").fill(tool)
    step.get_by_role("button", name="Add an argument").click()
    step.get_by_label("Argument", exact=True).fill("account_id")
    step.get_by_label("Value", exact=True).fill("8821")
    step.get_by_role("button", name="Move up").click()
    add(page, "The reply must mention", "Add words").get_by_label("Words", exact=True).fill("dispute")
    fixture = add(page, "Fixtures", "Add a fixture")
    fixture.get_by_label("Tool").fill("get_account_status")
    fixture.get_by_label("Kind of value").select_option("Fields")
    fixture.get_by_role("button", name="Add a field").click()
    fixture.get_by_label("Name").fill("dispute_status")
    fixture.get_by_label("Value", exact=True).last.fill("open")
    page.get_by_text("Notes for people").click()
    page.get_by_label("Terminal condition").fill("Handed to a person, with nothing cancelled")
    page.get_by_text("Source, tags and metadata").click()
    page.get_by_label("Comes from").select_option("Production")
    page.get_by_label("Reference").fill("8821")
    saved(page)


def subscription_session(key, *tools):
    session = a_session(key, *tools, request=REQUEST, final="A dispute is open, so a person will take over.")
    session["messages"][1]["calls"][0]["args"] = {"account_id": "8821"}
    return session


def review(page, button, comment=""):
    page.goto(f"/p/shop/case/{KEY}/")
    page.get_by_role("textbox", name="Comment", exact=True).fill(comment)
    with page.expect_navigation():
        page.get_by_role("button", name=button, exact=True).click()


def submit(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Submit for review").click()


def test_the_subscription_card_from_an_empty_form_to_approval(team, page_as):
    team.reviewer.post("/tools", TOOLS)
    team.author.post(
        "/sessions", subscription_session("bad", "get_account_status", "cancel_subscription", "handoff_to_human")
    )
    team.author.post("/sessions", subscription_session("good", "get_account_status", "handoff_to_human"))
    pm, first, second = map(page_as, (team.author, team.reviewer, team.other_reviewer))
    write_the_subscription_card(pm)

    live = pm.get_by_role("region", name="Proof")
    pm.get_by_text("Pin a session", exact=True).click()
    pm.get_by_role("button", name="Should fail: bad").click()
    pm.get_by_role("button", name="Should pass: good").click()
    expect(live).to_contain_text("Passes, but should fail")
    ban = add(pm, "Must never call", "Add a tool").get_by_label("Tool")
    ban.fill("cancel_subscriptoin")
    expect(pm.get_by_role("list", name="Warnings")).to_contain_text('did you mean "cancel_subscription"')
    ban.fill("cancel_subscription")
    expect(live).to_contain_text("Fails, as it should")
    expect(live).to_contain_text("Passes, as it should")
    pm.get_by_role("button", name="Answer handoff_to_human with a plain success").click()
    expect(live).to_contain_text("The proof has 1 hole")
    pm.get_by_role("button", name="Have the user give the account id “8821” when asked").click()
    expect(live).to_contain_text("The proof holds")
    expect(pm.get_by_role("list", name="Warnings")).to_have_count(0)
    assert "{" not in pm.locator("main").inner_text()
    pm.get_by_role("button", name="Done").click()
    submit(pm)

    review(first, "Dispute", "It could hand off twice.")
    assert team.author.get(f"/cases/{KEY}")["state"] == "disputed"
    pm.goto(f"/p/shop/case/{KEY}/edit/")
    pm.get_by_text("would still pass").click()
    pm.get_by_role("button", name="Add this check: It repeats handoff_to_human").click()
    expect(pm.locator("#status")).to_have_text("Not saved yet")
    pm.get_by_label("Reason for the change").fill("One handoff only")
    pm.get_by_role("button", name="Save as a new version").click()
    submit(pm)
    review(first, "Approve")
    review(second, "Approve")

    final = team.author.get(f"/cases/{KEY}")
    assert (final["state"], final["version"], final["case"]["severity"]) == ("approved", 2, "high")
    assert final["case"]["fixtures"][0] == {"tool": "get_account_status", "result": {"dispute_status": "open"}}
    assert final["case"]["expect"] == {
        "tool_calls": [
            {"tool": "get_account_status", "args_match": {"account_id": {"equals": "8821"}}, "succeeds": True},
            {"tool": "handoff_to_human", "succeeds": True},
        ],
        "no_other_calls": ["handoff_to_human"],
        "tools_not_called": ["cancel_subscription"],
        "final_contains": ["dispute"],
    }


def test_a_conflict_keeps_what_was_typed_and_awkward_values_survive_the_browser(team, page_as):
    before = team.author.post("/cases", AWKWARD)["case"]
    page = page_as(team.author)
    page.goto("/p/shop/case/refund-late/edit/")
    team.reviewer.put("/cases/refund-late", {"case": before | {"severity": "low"}, "base_version": 1})
    add(page, "Must never call", "Add a tool").get_by_label("Tool").fill(MARKUP)
    expect(page.get_by_role("alert")).to_contain_text("reviewer saved this case while you were editing it")
    expect(page.get_by_role("group", name="Must never call").get_by_label("Tool")).to_have_value(MARKUP)
    page.get_by_role("button", name="Combine").click()
    saved(page)
    page.get_by_role("button", name="YAML").click()
    yaml = page.get_by_label("The case as YAML")
    yaml.fill(yaml.input_value() + "intent: refunds\n")
    saved(page)
    changes = {"severity": "low", "intent": "refunds", "expect": before["expect"] | {"tools_not_called": [MARKUP]}}
    assert team.author.get("/cases/refund-late")["case"] == before | changes
    expect(page.locator("main img")).to_have_count(0)


def test_trying_a_draft_offers_the_fixture_that_it_lacked(team, page_as, serve_agent):
    team.author.post("/cases", a_case(fixtures=[]))
    team.author.post("/sessions", a_session("any", "lookup"))
    team.admin.post("/agents", {"name": "careful", "kind": "http", "url": serve_agent(careful)})
    page = page_as(team.author)
    page.goto("/p/shop/case/refund-late/edit/")
    tried = page.get_by_role("region", name="Try it")
    expect(tried).to_contain_text("It may call real ones")
    tried.get_by_role("button", name="Try it").click()
    page.get_by_role("region", name="Gaps").get_by_role("button", name="Use this session's answer").click()
    expect(page.get_by_text("Added a fixture for lookup")).to_be_visible()
    tried.get_by_role("button", name="Try it").click()
    expect(tried).to_contain_text("Passed")
    tried.get_by_role("button", name="Pin as should pass").click()
    expect(page.get_by_role("region", name="Proof")).to_contain_text("Passes, as it should")
    expect(page.get_by_text("would still pass")).to_be_visible()


def test_arguments_take_their_type_and_slips_are_named_beside_them(team, page_as):
    team.reviewer.post("/tools", TYPED_TOOLS)
    team.author.post("/cases", a_case())
    page = page_as(team.author)
    page.goto("/p/shop/case/refund-late/edit/")
    step = add(page, "Must call", "Add a call")
    step.get_by_label("Tool").fill("refund")
    typed = {}
    for argument, text in (("amount", "$50"), ("flights", "HAT110, HAT172")):
        step.get_by_role("button", name="Add an argument").click()
        step.get_by_label("Argument", exact=True).last.fill(argument)
        typed[argument] = step.locator("textarea:visible").nth(len(typed))
        typed[argument].fill(text)
    ban = page.get_by_role("group", name="Must never call").get_by_label("Tool")
    ban.fill("check the policy")
    expect(page.locator(".fault")).to_contain_text(["is not a number", "several items", "not the name of a tool"])
    expect(page.locator(".fault:visible")).to_have_count(3)
    expect(typed["amount"]).to_have_value("$50")

    ban.fill("cancel")
    typed["amount"].fill("50")
    typed["flights"].fill("HAT110")
    step.locator("[data-add=item]:visible").click()
    page.keyboard.type("172")
    saved(page)
    expect(page.locator(".fault")).to_have_count(0)
    [call] = team.author.get("/cases/refund-late")["case"]["expect"]["tool_calls"]
    assert call["args_match"] == {"amount": {"equals": 50}, "flights": {"equals": ["HAT110", "172"]}}


def test_one_fixture_of_a_promoted_card_is_opened_and_changed(team, page_as):
    before = team.author.post("/cases", a_promoted_case())["case"]
    page = page_as(team.author)
    page.goto("/p/shop/case/refund-late/edit/")
    page.get_by_text("What the tools answer").click()
    page.get_by_role("button", name="Open this fixture").nth(1).click()
    page.locator('[name="case.fixtures.1.value.text"]').fill("lost")
    answer = add(page, "Answers Each is given once", "Add an answer")
    answer.get_by_role("textbox", name="Asked").fill("Why?")
    answer.get_by_role("textbox", name="Says").fill("It broke.")
    saved(page)
    before["fixtures"][1]["result"] = "lost"
    del before["fixtures"][1]["origin"]
    before["simulated_user"]["answers"].append({"asked": "Why?", "says": "It broke."})
    assert team.author.get("/cases/refund-late")["case"] == before


def test_a_try_does_not_vouch_for_a_draft_that_has_changed(team, page_as, serve_agent, worker):
    team.author.post("/cases", a_case())
    team.admin.post("/agents", {"name": "careful", "kind": "http", "url": serve_agent(careful)})
    page = page_as(team.author)
    page.goto("/p/shop/case/refund-late/edit/")
    tried = page.get_by_role("region", name="Try it")
    tried.get_by_role("button", name="Try it").click()
    expect(tried.get_by_text("Passed")).to_be_visible()
    page.get_by_label("Title").fill("Only its name is new")
    expect(page.locator("#status")).to_have_text("Saved")
    expect(tried.get_by_text("Passed")).to_be_visible()
    page.get_by_role("group", name="Must never call").get_by_label("Tool").fill("lookup")
    expect(page.locator("#status")).to_have_text("Saved")
    expect(tried.get_by_text("The draft has changed since it was tried")).to_be_visible()
    expect(tried.get_by_text("Passed")).to_be_hidden()
