"""Runs on a real worker."""

import threading
import time

from tests.support.agents import careful, careless
from tests.support.people import a_case
from tests.support.processes import do_jobs, jobs_done, wait_for
from tests.support.runs import connect


def run(team, agent, **what):
    started = team.author.post("/runs", {"agent": agent, **what})
    jobs_done()
    return team.viewer.get(f"/runs/{started['id']}")


def test_a_run_is_red_on_one_agent_and_green_on_another_and_both_join_the_history(worker, team, serve_agent):
    team.approved(a_case())
    team.author.post("/releases")
    connect(team, "old", serve_agent(careless))
    connect(team, "new", serve_agent(careful))
    red, green = run(team, "old", release="v1"), run(team, "new", cases=["refund-late"], trials=2)
    assert (red["status"], red["gate"], red["score"], red["pass_hat_k"]) == (
        "finished",
        "red",
        0,
        {"1": 0, "2": 0, "3": 0},
    )
    assert red["cases"][0]["trials"][0]["checks"][0]["reason"] == "It called refund (order_id 7), which is forbidden."
    assert (green["gate"], len(green["cases"][0]["trials"])) == ("green", 2)
    history = team.viewer.get("/cases/refund-late/history")["items"]
    assert [(h["run"], h["version"], h["verdict"]) for h in history] == [
        (green["id"], 1, "pass"),
        (red["id"], 1, "fail"),
    ]


def test_an_agent_s_limit_holds_across_runs(worker, team, serve_agent):
    lock, load = threading.Lock(), {"now": 0, "most": 0}

    def counting(turn):
        with lock:
            load["now"] += 1
            load["most"] = max(load.values())
        time.sleep(0.05)
        with lock:
            load["now"] -= 1
        return {"steps": [], "final": "No."}

    team.approved(a_case())
    connect(team, "agent", serve_agent(counting), concurrency=3)
    ids = [team.author.post("/runs", {"agent": "agent", "in_force": True, "trials": 12})["id"] for _ in range(3)]
    jobs_done()
    assert [team.viewer.get(f"/runs/{run_id}")["gate"] for run_id in ids] == ["green"] * 3
    assert load["most"] == 3


def test_a_cancelled_run_has_no_gate_and_starts_no_more_trials(worker, team, serve_agent):
    asked, go_on = [], threading.Event()

    def slow(turn):
        asked.append(turn["trial"])
        go_on.wait(30)
        time.sleep(0.1)
        return careful(turn)

    team.approved(a_case())
    connect(team, "agent", serve_agent(slow), concurrency=1)
    run_id = team.author.post("/runs", {"agent": "agent", "in_force": True, "trials": 100})["id"]
    wait_for(lambda: asked)
    team.author.post(f"/runs/{run_id}/cancel")
    go_on.set()
    jobs_done()
    cancelled = team.viewer.get(f"/runs/{run_id}")
    assert (cancelled["status"], "gate" in cancelled) == ("cancelled", False)
    assert len(asked) < 100


def test_a_draft_is_run_as_it_was_when_the_run_was_asked_for(team, serve_agent):
    team.author.post("/cases", a_case())
    connect(team, "agent", serve_agent(careless))
    run_id = team.author.post("/runs", {"agent": "agent", "cases": ["refund-late"]})["id"]
    team.author.put("/cases/refund-late", {"case": a_case(expect={"max_turns": 99}), "base_version": 1})
    do_jobs()
    assert team.viewer.get(f"/runs/{run_id}")["gate"] == "red"


def test_an_agent_that_answers_500_leaves_the_gate_undecided(team, serve_agent):
    team.approved(a_case())
    connect(team, "agent", serve_agent(lambda turn: (500, b"out of \x00memory")))
    run_id = team.author.post("/runs", {"agent": "agent", "in_force": True})["id"]
    do_jobs()
    found = team.viewer.get(f"/runs/{run_id}")
    assert (found["gate"], found["score"], found["cases"][0]["verdict"]) == ("undecided", None, "error")
    assert "500" in found["cases"][0]["trials"][0]["error"]


def test_a_run_of_nothing_or_of_an_unfinished_draft_is_refused(team, serve_agent):
    connect(team, "agent", serve_agent(careful))
    team.author.post("/cases", a_case(expect={}))
    for what in ({}, {"cases": []}, {"in_force": True}, {"cases": ["refund-late"]}, {"in_force": True, "min_scor": 1}):
        assert team.author.call("POST", "/runs", {"agent": "agent", **what}).status_code == 422
    assert team.viewer.get("/runs")["count"] == 0
