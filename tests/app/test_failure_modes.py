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
