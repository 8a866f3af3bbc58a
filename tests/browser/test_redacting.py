import pytest
from playwright.sync_api import expect

from tests.support.people import a_case
from tests.support.sessions import a_session, send
from tests.support.tables import tables_holding
from triage.queries.flags import flag_rules_of

pytestmark = pytest.mark.standalone


def test_an_admin_finds_a_session_redacts_a_selection_erases_it_and_tunes_a_rule(team, page_as):
    send(team.author, a_session(says="Xiomara wants a refund"), a_session("s2"))
    page = page_as(team.admin)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(team.project.url("sessions"))
    page.get_by_label("Search").fill("refund")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Xiomara").click()

    page.locator(".transcript .text").first.dblclick(position={"x": 25, "y": 15})
    page.get_by_role("button", name="Redact “Xiomara”").click()
    expect(page.get_by_text("Replaced in 1 place.")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("Xiomara")
    page.wait_for_function("() => CSS.highlights.get('stand-in')?.size === 1")

    page.get_by_role("link", name="Erase this session").click()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("The session is erased.")).to_be_visible()

    page.goto(team.project.url("redaction"))
    page.get_by_label("Try them").fill("Write to ann@example.org")
    page.get_by_role("button", name="Try").click()
    expect(page.locator("#tried")).to_contain_text("@example.net")

    page.goto(team.project.url("flag_rules"))
    page.get_by_role("checkbox", name="A long chain").check()
    page.get_by_text("Tune: A long chain").click()
    page.get_by_label("More than this many").fill("4")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The rules are saved.")).to_be_visible()
    assert flag_rules_of(team.project).to_json() == {"on": ["long_chain"], "most_calls": 4}


def test_text_inside_markdown_is_selected_redacted_and_marked(team, page_as):
    send(team.author, a_session(says="Please:\n- refund **hollyhock** now"))
    page = page_as(team.admin)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(team.project.sessions.get().get_absolute_url())
    page.locator(".transcript li li strong").dblclick()
    page.get_by_role("button", name="Redact “hollyhock”").click()
    expect(page.get_by_text("Replaced in 1 place.")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("hollyhock")
    page.wait_for_function("() => CSS.highlights.get('stand-in')?.size === 1")


def test_an_admin_is_shown_the_copies_first_and_chooses_for_each(team, page_as):
    send(team.author, a_session(says="A refund for hollyhock"), a_session("s2", says="Has hollyhock paid?"))
    team.approved(a_case(input="A refund for hollyhock", title="A late refund"))
    team.author.post("/releases")
    page = page_as(team.admin)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(team.project.sessions.get(key="s1").get_absolute_url())
    page.get_by_label("Something missed?").fill("hollyhock")
    page.get_by_role("button", name="Redact this text").click()
    expect(page.get_by_text("in 2 sessions, 1 case, 1 release. Nothing is changed yet.")).to_be_visible()
    page.get_by_label("Purge it, and make a clean draft").check()
    page.get_by_role("button", name="Remove it for good").click()
    expect(page.get_by_text("Made 1 clean draft")).to_be_visible()

    page.goto(team.project.url("redaction"))
    page.get_by_label("Name or other text").fill("Hollyhock")
    page.get_by_role("button", name="Look everywhere").click()
    page.get_by_role("checkbox", name="s2").check()
    page.get_by_role("button", name="Remove it for good").click()
    expect(page.get_by_text("Replaced in 1 place.")).to_be_visible()
    assert tables_holding("ollyhock") == set()
