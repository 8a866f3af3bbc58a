"""The weekly meeting, on the demo."""

import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.support.processes import jobs_done
from tests.support.triage import a_week, decide, groups, send
from triage.models.people import Member
from triage.models.projects import Project

pytestmark = pytest.mark.standalone


class Keyboard:
    """Counts shortcuts. Typed text is free."""

    def __init__(self, page):
        self.page, self.presses = page, 0

    def press(self, key, then=None):
        self.presses += 1
        self.page.wait_for_load_state()
        self.page.keyboard.press(key)
        if then:
            expect(self.page.get_by_text(then).locator("visible=true").first).to_be_visible()

    def type(self, text):
        self.page.keyboard.type(text)


@pytest.fixture
def demo_page(demo, page_as, client):
    def open_page(username):
        client.cookies.clear()
        client.force_login(Member.objects.get(user__username=username).user)
        return page_as(SimpleNamespace(web=client))

    return open_page


def test_a_round_is_cleared_by_keyboard_and_a_failure_submitted_in_12_steps(demo_page):
    pm, engineer = demo_page("demo-pm"), demo_page("demo-engineer-a")
    pm.goto("/p/demo/")
    engineer.goto("/p/demo/triage/")
    keys = Keyboard(pm)

    keys.press("T", then="0 of 5 groups decided")
    keys.press("p", then="Pick the step where it went wrong")
    keys.press("k", then="Say which words")
    keys.press("k", then="When is this call wrong?")
    keys.press("y", then="Say what it should have done")
    keys.press("d", then="Your own words")
    expect(pm.get_by_label("Your own words")).to_be_focused()
    keys.type("30-day window")
    keys.press("Escape", then="The proof holds")
    keys.press("t")
    keys.type("Refund outside the window")
    keys.press("Enter", then="It fails on the current agent")
    pm.get_by_role("button", name=re.compile("Mark as known failing")).click()
    expect(pm.get_by_text("The mark is proposed")).to_be_visible()
    pm.get_by_role("button", name="Submit for review").click()
    expect(pm.get_by_text("Submitted for review")).to_be_visible()
    assert keys.presses + 2 <= 12

    expect(engineer.get_by_text("Demo PM decided: New failure mode: Refund outside the window")).to_be_visible()
    engineer.close()

    keys.press("T", then="1 of 5 groups decided")
    keys.press("n", then="What does the agent do wrong?")
    keys.type("Hands off at once")
    keys.press("Enter", then="2 of 5 groups decided")
    keys.press("u", then="1 of 5 groups decided")
    keys.press("x", then="2 of 5 groups decided")
    keys.press("m", then="Which one?")
    keys.press("Enter", then="3 of 5 groups decided")
    keys.press("w", then="Which test does it fail?")
    keys.press("4", then="4 of 5 groups decided")
    keys.press("l", then="Every group is decided")
    keys.press("c", then="Round 8 is closed")

    project = Project.objects.get(slug="demo")
    decisions = list(project.rounds.get(number=8).decisions.order_by("id"))
    assert [one.outcome for one in decisions] == ["new_mode", "not_a_failure", "known_mode", "not_worth", "later"]
    assert (decisions[2].mode.name, decisions[3].lack) == ("Redirects without checking the order", "novel")
    assert {entry.session.transcript.calls[-1].tool for entry in decisions[2].entries.all()} == {"update_address"}
    assert project.sessions.filter(triage="open").count() == decisions[-1].size


@pytest.fixture
def week(transactional_db, team):
    send(team, *a_week())
    team.author.post("/rounds")


def test_groups_are_split_and_merged_by_keyboard(team, week, page_as):
    jobs_done()
    keys = Keyboard(page_as(team.author))
    keys.page.goto("/p/shop/triage/")
    keys.press("s", then="0 of 4 groups decided")
    keys.press("g", then="Merge this group")
    keys.press("End")
    keys.press("Enter", then="Merged, into 6 sessions")
    expect(keys.page.get_by_text("Decide all 6 sessions")).to_be_visible()
    keys.press("o", then="An outlier")
    keys.press("j", then="Decide this session")


def test_a_teammates_work_shows_up_and_leaves_what_is_being_typed_or_picked(team, week, page_as):
    jobs_done()
    now = groups(team)
    keys = Keyboard(page := page_as(team.author))
    page.goto(f"/p/shop/triage/?group={now['address-0']['id']}")
    keys.press("n", then="What does the agent do wrong?")
    keys.type("Half a na")
    team.reviewer.post(f"/groups/{now['address-0']['id']}/merge", {"into": now["refund-0"]["id"]})
    decide(team.reviewer, now["password-0"], "new_mode", name="Resets unasked")
    expect(page.get_by_role("dialog")).to_contain_text("This group has been merged into")
    keys.type("me")
    page.get_by_role("dialog").get_by_role("link", name="Show all 5 sessions").click()
    expect(page.get_by_text("Decide all 5 sessions")).to_be_visible()

    keys.press("m", then="Resets unasked")
    keys.press("End")
    team.reviewer.post("/sessions/password-0/promote", {"title": "Reset", "message": 1, "failure_mode": "Asks nothing"})
    expect(page.get_by_role("dialog")).to_contain_text("Asks nothing")
    expect(page.locator("#mode-choice :checked")).to_have_text("Resets unasked")
    expect(page.get_by_label("Which one?")).to_be_focused()
    keys.press("Escape")
    expect(page.get_by_label("Which one?")).not_to_be_focused()
    keys.press("n", then="What does the agent do wrong?")
    keys.press("Enter", then="Every group is decided")
    assert team.project.failure_modes.get(name="Half a name").sightings.count() == 5


def test_someone_who_is_beaten_to_a_promotion_is_told_and_can_make_a_second_case(team, week, page_as):
    page = page_as(team.author)
    page.goto(team.project.url("session_happy_path", team.project.sessions.get(key="refund-0").pk))
    page.get_by_label("Title").fill("Mine")
    team.reviewer.post("/sessions/refund-0/happy-path", {"title": "Theirs"})
    page.get_by_role("button", name="Draft the case").click()
    expect(page.get_by_role("alert")).to_contain_text('already has the case "Theirs", which reviewer owns')
    page.get_by_label("Make another case from this session").check()
    page.get_by_role("button", name="Draft the case").click()
    expect(page.get_by_text("The draft is ready")).to_be_visible()
    assert sorted(team.project.cases.values_list("key", flat=True)) == ["mine", "theirs"]
