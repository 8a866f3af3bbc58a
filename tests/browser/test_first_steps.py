"""A newcomer, who follows only what the screens say."""

import pytest
from playwright.sync_api import expect

from goldenapp.demo import agent
from triage.queries.people import setup_path

pytestmark = pytest.mark.standalone


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).first.click()


def take_step(page, name):
    expect(page.locator("[aria-current=step]")).to_contain_text(name)
    follow(page, name)


def test_the_checklist_leads_from_set_up_to_a_green_run(live_server, worker, serve_handler, new_page):
    page = new_page(live_server.url)
    page.goto(setup_path())
    page.get_by_label("Your user name").fill("admin")
    page.get_by_label("Password").fill("a long password")
    page.get_by_label("Project name").fill("Shop")
    press(page, "Create the project")

    take_step(page, "Connect your agent")
    page.get_by_label("Name", exact=True).fill("Support")
    page.get_by_label("Address").fill(f"{serve_handler(agent.Handler)}/v2")
    press(page, "Save")
    page.get_by_label("What the user says").fill("Where is order 1001?")
    press(page, "Test connection")
    follow(page, "See the next step")

    follow(page, "Write a case")
    page.get_by_label("Title").fill("Asks for a person")
    page.get_by_label("What the user says").fill("I want to talk to a person.")
    page.get_by_role("group", name="Must call").get_by_role("button", name="Add a call").click()
    page.keyboard.type("handoff_to_human")
    page.get_by_role("button", name="Answer handoff_to_human with a plain success").click()
    expect(page.get_by_role("group", name="Fixtures").get_by_label("Tool")).to_have_value("handoff_to_human")
    press(page, "Done")

    follow(page, "Overview")
    take_step(page, "Get it approved")
    follow(page, "Asks for a person")
    press(page, "Submit for review")
    expect(page.get_by_text("the project needs 2 more reviewers")).to_be_visible()
    follow(page, "change the team's size")
    page.get_by_label("Two:").check()
    press(page, "Save")
    follow(page, "Members")
    page.get_by_label("Who is it for?").fill("A colleague")
    page.get_by_label("Reviewer:").check()
    page.get_by_role("button", name="Make the link").click()
    link = page.locator(".copy code").inner_text()
    assert page.url.endswith("/settings/members/")

    colleague = new_page(live_server.url)
    colleague.goto(link)
    colleague.get_by_label("User name").fill("colleague")
    colleague.get_by_label("Password").fill("another long password")
    press(colleague, "Create my account")
    follow(colleague, "Waiting for your review")
    follow(colleague, "Asks for a person")
    expect(colleague.get_by_text("more reviewer")).to_have_count(0)

    # Signing in again in another tab must not strand the page that is open.
    other_tab = colleague.context.new_page()
    other_tab.goto("/sign-in/")
    other_tab.get_by_label("User name").fill("colleague")
    other_tab.get_by_label("Password").fill("another long password")
    press(other_tab, "Sign in")
    press(colleague, "Approve")

    follow(colleague, "See the next step")
    take_step(colleague, "Run the set")
    press(colleague, "Start the run")
    expect(colleague.get_by_role("heading", name="The gate is green")).to_be_visible()
    expect(colleague.locator("#runs-count")).to_be_hidden()
    follow(colleague, "Overview")
    expect(colleague.get_by_text("first green run")).to_have_count(0)
