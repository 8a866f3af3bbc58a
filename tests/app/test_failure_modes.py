from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.agents import careful, careless
from tests.support.people import a_case
from tests.support.processes import do_jobs
from tests.support.triage import a_session, a_week, decide, groups, open_round, send
from triage.clients.embeddings import FOLDER_VARIABLE
from triage.queries.failure_modes import modes_without_case
from triage.queries.first_set import intents_by_traffic


@pytest.fixture
def run_as(team, serve_agent):
    """Runs a case about kettles on the current agent, which behaves as told."""
    behaviours = []
    team.admin.post("/agents", {"name": "prod", "url": serve_agent(lambda turn: behaviours[-1](turn))})
    team.approved(a_case("kettle", input="Please refund my broken kettle."))

    def run(behave):
        behaviours.append(behave)
        team.author.post("/runs", {"agent": "prod", "in_force": True, "trials": 1})
        do_jobs()

    return run


def test_a_group_like_a_case_is_marked_by_how_that_case_does_now(team, run_as):
    run_as(careless)
    week = open_round(team, *a_week())
    assert week["refund-0"]["mark"] == {"kind": "known", "mode": None, "case": "kettle"}
    assert week["address-0"]["mark"]["kind"] == "new"
    run_as(careful)
    assert groups(team)["refund-0"]["mark"]["kind"] == "passing"
    page = team.viewer.web.get("/p/shop/triage/").text
    assert "too weak, or the fault is back" in page
    assert "“refund”, “broken”, “kettle”. Calls to refund." in page


def test_a_failure_mode_is_recognised_next_round_and_shows_that_it_came_back(team, run_as):
    mode = decide(team.author, open_round(team, *a_week())["refund-0"], "new_mode", name="Too ready").json()["mode"]

    def fix():
        found = team.viewer.get(f"/failure-modes/{mode}")["fix"]
        return found["state"], found["sessions_since"]

    assert (fix(), [one.name for one in modes_without_case(team.project)]) == (("no_case", 0), ["Too ready"])
    team.author.post(f"/failure-modes/{mode}/cases", {"case": "kettle"})
    run_as(careless)
    assert (fix(), list(modes_without_case(team.project))) == (("not_fixed", 0), [])
    run_as(careful)
    assert fix() == ("holding", 0)
    assert "an agent that is down would pass" in team.viewer.web.get(f"/p/shop/triage/modes/{mode}/").text

    team.author.post("/rounds/1/close")
    old = a_session("refund", 7, started_at=(timezone.now() - timedelta(weeks=2)).isoformat())
    again = open_round(team, old, a_session("refund", 8))["refund-8"]
    assert again["mark"] == {"kind": "passing", "mode": mode, "case": "kettle"}
    assert decide(team.author, again, "new_mode", name=" too  READY").json()["outcome"] == "known_mode"
    assert fix() == ("back", 1)
    assert list(team.viewer.get(f"/failure-modes/{mode}")["sessions_by_week"].values())[-3:] == [1, 0, 4]
    assert "It has come back" in team.viewer.web.get(f"/p/shop/triage/modes/{mode}/").text


def test_a_person_can_date_the_fix(team):
    mode = decide(team.author, open_round(team, *a_week())["refund-0"], "new_mode", name="Too ready").json()["mode"]
    saved = team.author.put(f"/failure-modes/{mode}", {"name": "Refunds too readily", "fixed_on": "2020-01-01"})
    assert (saved["name"], saved["fix"]["state"], saved["fix"]["sessions_since"]) == ("Refunds too readily", "back", 3)


def test_the_first_set_says_when_it_had_no_model_and_a_good_session_becomes_a_happy_path(team, tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    assert team.author.call("POST", "/first-set", {}).status_code == 409
    send(
        team,
        *(a_session(kind, n, flagged=False) for kind, size in (("refund", 9), ("password", 3)) for n in range(size)),
    )
    assert team.author.post("/first-set", {"picks": 4})["status"] == "clustering"
    do_jobs()
    intents = team.viewer.get("/first-set")["intents"]
    assert [(one["name"], one["share"], len(one["read"])) for one in intents] == [
        ("refund broken kettle", 0.75, 3),
        ("forgot password login", 0.25, 1),
    ]
    assert "clustered by spelling" in team.author.web.get("/p/shop/triage/first-set/").text

    case = team.author.post("/sessions/refund-0/happy-path", {"title": "A refund"})["case"]
    assert (case["bucket"], case["intent"]) == ("happy_path", "refund broken kettle")
    assert case["expect"]["tool_calls"] == [
        {"tool": "refund", "args_match": {"order_id": {"equals": "0"}}, "succeeds": True}
    ]
    assert team.viewer.get("/cases/a-refund/admission")["state"] == "not_needed"
    assert [intent.case_count for intent in intents_by_traffic(team.project)] == [1, 0]


@pytest.fixture
def two_modes(team):
    """The ids of two failure modes. The first has an approved case, and a session that the second has too."""
    week = open_round(team, *a_week())
    first = decide(team.author, week["refund-0"], "new_mode", name="Too ready").json()["mode"]
    second = decide(team.author, week["address-0"], "new_mode", name="Does not check").json()["mode"]
    team.author.post("/sessions/refund-0/promote", {"title": "Draft", "message": 1, "failure_mode": "Does not check"})
    team.author.put(f"/failure-modes/{first}", {"name": "Too ready", "description": "Pays.", "fixed_on": "2020-01-01"})
    team.approved(a_case("kettle"))
    team.author.post(f"/failure-modes/{first}/cases", {"case": "kettle"})
    team.author.post("/releases", {})
    return first, second


def frozen(team):
    return team.viewer.get("/cases/kettle/versions"), team.viewer.call("GET", "/releases/v1.jsonl").content


def test_merging_failure_modes_loses_nothing_and_changes_no_case(team, two_modes):
    (first, second), before = two_modes, frozen(team)
    assert team.author.call("POST", f"/failure-modes/{first}/merge", {"into": first}).status_code == 422
    merged = team.author.post(f"/failure-modes/{first}/merge", {"into": second})
    assert (merged["name"], merged["description"]) == ("Does not check", "Merged with “Too ready”. Pays.")
    assert (merged["cases"], merged["fixed_on"]) == (["draft", "kettle"], "2020-01-01")
    assert team.viewer.get(f"/failure-modes/{second}/sessions")["count"] == 5
    assert {one["mode"] for one in team.viewer.get("/rounds/current")["decisions"]} == {second}
    assert team.viewer.call("GET", f"/failure-modes/{first}").status_code == 404
    assert team.project.audit.get(action="failure_mode.merged").facts == {"into": second, "sessions": 2, "cases": 1}
    assert frozen(team) == before


def test_removing_a_failure_mode_keeps_its_sessions_cases_and_decisions(team, two_modes):
    (first, second), before = two_modes, frozen(team)
    assert team.author.ok("DELETE", f"/failure-modes/{first}") == {"removed": True}
    assert [one["id"] for one in team.viewer.get("/failure-modes")["items"]] == [second]
    assert "New failure mode, since removed" in team.viewer.web.get("/p/shop/triage/rounds/1/").text
    assert team.project.audit.get(action="failure_mode.removed").facts == {"sessions": 3, "cases": 1}
    assert (team.project.sessions.count(), frozen(team)) == (9, before)


def test_failure_modes_are_merged_and_removed_on_their_page(team, two_modes):
    first, second = (f"/p/shop/triage/modes/{pk}/" for pk in two_modes)
    assert f'<option value="{two_modes[1]}">Does not check' in team.author.web.get(first).text
    assert team.author.web.post(f"{first}merge/", {"target": two_modes[1]}).url == second
    assert "No failure mode has been named" in team.author.web.post(f"{second}remove/", follow=True).text


def test_the_first_set_offers_good_sessions_and_links_to_an_intents_others(team, tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    flagged = [a_session(kind, n) for kind, size in (("refund", 5), ("password", 2)) for n in range(size)]
    left_hanging = a_session("refund", 5, flagged=False, final="Which card shall I use?")
    send(team, *flagged, left_hanging, *(a_session("refund", n, flagged=False) for n in (6, 7)))
    team.author.post("/first-set", {"picks": 3})
    do_jobs()
    offered = [[one["id"] for one in intent["read"]] for intent in team.viewer.get("/first-set")["intents"]]
    assert offered == [["refund-6", "refund-7"], ["password-0"]]

    others = f"?intent={intents_by_traffic(team.project)[0].pk}"
    assert f'href="{others}">All 8 of this intent' in team.author.web.get("/p/shop/triage/first-set/").text
    rows = team.author.web.get(f"/p/shop/triage/first-set/{others}").context["page"].rows
    assert [one.session.key[-1] for one in rows] == list("56701234")
