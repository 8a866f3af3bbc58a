"""The live check, pins and warnings, as the card and the API show them."""

import pytest

from tests.support.agents import careful
from tests.support.examples import a_session
from tests.support.forms import form_values
from tests.support.people import a_case
from tests.support.processes import do_jobs
from triage.models.pins import Pin


def pin(team, session, should):
    team.author.post("/sessions", session)
    row = team.project.sessions.get(key=session["id"])
    return team.author.web.post(team.project.url("session_pin", "refund-late", row.pk), {"should": should})


def card(team):
    return team.viewer.web.get(team.project.url("case_evidence", "refund-late", 1)).text


def test_the_card_shows_what_a_version_makes_of_its_pins(team):
    team.author.post("/cases", a_case())
    assert "No conversation has been seen to pass" in card(team)
    pin(team, a_session("bad", "lookup", "refund"), "fail")
    pin(team, a_session("good", "lookup"), "pass")
    pin(team, a_session("lazy"), "fail")
    shown = card(team)
    for said in ("Fails, as it should", "Passes, as it should", "Passes, but should fail", "It skips lookup"):
        assert said in shown
    assert "No conversation has been seen to pass" not in shown
    assert "<button" not in shown


def test_a_pin_goes_when_its_session_is_erased(team):
    team.author.post("/cases", a_case())
    pin(team, a_session("bad", "refund"), "fail")
    assert Pin.objects.count() == 1
    team.admin.ok("DELETE", "/sessions/bad")
    assert not Pin.objects.exists()


def test_the_api_pins_and_unpins_and_its_remedy_closes_the_gap(team):
    team.author.post("/cases", a_case())
    team.author.post("/sessions", a_session("good", "lookup"))
    pinned = team.author.post("/cases/refund-late/pins", {"session": "good", "should": "pass"})
    before = team.viewer.get("/cases/refund-late/evidence")
    assert [(one["session"], one["standing"]) for one in before["examples"]] == [("good", "agrees")]
    miss = before["strength"]["misses"][0]
    team.author.put("/cases/refund-late", {"case": a_case(expect=miss["expect"]), "base_version": 1})
    after = team.viewer.get("/cases/refund-late/evidence")
    assert miss["breakage"] not in [one["breakage"] for one in after["strength"]["misses"]]
    team.author.ok("DELETE", f"/cases/refund-late/pins/{pinned['id']}")
    assert team.viewer.get("/cases/refund-late/evidence")["examples"] == []


def test_only_the_projects_authors_may_pin(team):
    team.author.post("/cases", a_case())
    team.author.post("/sessions", a_session("good"))
    team.outsider.call("POST", "/sessions", a_session("theirs"), slug="elsewhere")
    assert team.viewer.call("POST", "/cases/refund-late/pins", {"session": "good", "should": "pass"}).status_code == 403
    foreign = team.project.url("session_pin", "refund-late", team.outsider.member.project.sessions.get().pk)
    assert team.author.web.post(foreign, {"should": "pass"}).status_code == 404
    assert not Pin.objects.exists()


def test_a_session_that_should_fail_is_no_proof_that_the_case_can_pass(team):
    team.author.post("/cases", a_case())
    pin(team, a_session("lazy"), "fail")
    assert "No conversation has been seen to pass" in card(team)


@pytest.fixture
def trial_with_a_gap(team, serve_agent):
    team.author.post("/cases", a_case(fixtures=[]))
    team.admin.post("/agents", {"name": "careful", "kind": "http", "url": serve_agent(careful)})
    run = team.author.post("/runs", {"agent": "careful", "trials": 1, "cases": ["refund-late"]})
    do_jobs()
    return team.project.runs.get(pk=run["id"]).results.get().trials.get()


def test_a_call_with_no_fixture_offers_one_filled_from_a_session(team, trial_with_a_gap):
    team.author.post("/sessions", a_session("any", "lookup"))
    actions = team.project.url("trial_actions", trial_with_a_gap.pk)
    link = f"{team.project.url('case_edit', 'refund-late')}?fixture=lookup&amp;trial={trial_with_a_gap.pk}"
    assert "Fill its gaps" in team.author.web.get(actions).text
    assert not team.viewer.web.get(actions).text.strip()
    assert team.outsider.web.get(actions.replace("/shop/", "/elsewhere/")).status_code == 404

    page = team.author.web.get(link.replace("&amp;", "&"))
    assert "fixtures" not in team.author.get("/cases/refund-late")["case"]
    team.author.web.post(link.partition("?")[0], form_values(page.text))
    [fixture] = team.author.get("/cases/refund-late")["case"]["fixtures"]
    assert (fixture["args"], fixture["result"]) == ({"order_id": "7"}, {"age": 90})


def test_pinning_a_trial_again_changes_what_it_should_do(team, trial_with_a_gap):
    for should in ("pass", "fail"):
        answer = team.author.web.post(team.project.url("trial_pin", trial_with_a_gap.pk), {"should": should})
        assert f"Pinned: should {should}" in answer.text
    [example] = team.viewer.get("/cases/refund-late/evidence")["examples"]
    assert (example["trial"], example["should"], example["standing"]) == (1, "fail", "open")


@pytest.mark.parametrize("words", ["chat-1", "parcel"])
def test_a_session_to_pin_is_found_by_its_id_or_its_words(team, words):
    team.author.post("/cases", a_case())
    team.author.post("/sessions", a_session("chat-1", request="Where is my parcel?"))
    team.author.post("/sessions", a_session("other"))
    found = team.author.web.get(team.project.url("pin_search", "refund-late"), {"words": words}).text
    assert ("chat-1" in found, "other" in found) == (True, False)
