from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.agents import careful, careless
from tests.support.people import a_case
from tests.support.processes import do_jobs
from tests.support.runs import Switchable, connect, finished, run, screen
from triage.actions.jobs import claim
from triage.actions.schedules import start_if_due, take_ticks
from triage.models.audit import AuditEntry
from triage.models.jobs import Job
from triage.models.runs import Trial
from triage.models.suites import Suite


@pytest.fixture
def bot(team, serve_agent):
    agent = Switchable(careful)
    agent.url = serve_agent(agent)
    connect(team, "bot", agent.url, version="1")
    return agent


def add(team, **more):
    return team.author.post("/suites", {"name": "Nightly", "agents": ["bot"], "trials": 1} | more)


def tick(days):
    take_ticks(timezone.now() + timedelta(days=days))


def ids(report):
    return [case["id"] for case in report["cases"]]


def test_a_suite_runs_its_selection_by_name_or_id_and_only_a_whole_one_is_the_set_s_gate(team, bot):
    team.approved(a_case("a", tags=["billing"], severity="high"))
    team.author.post("/releases")
    team.approved(a_case("b", tags=["billing"], title="high"))
    filtered = add(team, tags=["billing", "other"], severities=["high"])
    add(team, name="Released", release="latest")
    part, whole = run(team, suite=filtered["id"], agent="bot", trials=2), run(team, suite="Released")
    assert (ids(part), part["whole_set"], part["trials_done"]) == (["a"], False, 2)
    assert (ids(whole), whole["whole_set"], whole["title"]) == (["a"], True, "Released, release v1")
    assert team.author.call("POST", "/runs", {"suite": "Released", "block_at": "critical"}).status_code == 422
    assert team.viewer.call("POST", "/runs", {"suite": "Released"}).status_code == 403
    assert team.outsider.call("GET", f"/suites/{filtered['id']}", slug="elsewhere").status_code == 404


def test_several_agents_stand_side_by_side_and_the_grid_marks_a_changed_case(team, bot, serve_agent):
    team.approved(a_case())
    connect(team, "old", serve_agent(careless))
    suite = add(team, agents=["bot", "old"])
    assert team.author.call("POST", "/runs", {"suite": "Nightly"}).status_code == 422
    team.author.post("/suites/Nightly/runs")
    do_jobs()
    last = team.viewer.get("/suites/Nightly")["last_runs"]
    assert (last["bot"]["gate"], last["old"]["gate"]) == ("green", "red")
    team.author.put("/cases/refund-late", {"case": a_case(input="Please"), "base_version": 1, "reason": "Shorter"})
    team.author.post("/cases/refund-late/submit")
    team.approve("refund-late", 2)
    newest = run(team, suite="Nightly", agent="bot")
    (row,) = team.viewer.get("/suites/Nightly/grid")["items"]
    assert [(c["verdict"], c["changed"]) for c in row["results"]] == [("pass", False), ("fail", False), ("pass", True)]
    assert team.project.url("result", newest["id"], "refund-late") in screen(team.viewer, "suite", suite["id"])


def test_a_suite_that_selects_nothing_is_never_green_whatever_it_was(team, bot):
    team.approved(a_case(tags=["billing"]))
    suite = add(team, tags=["billing"], cron="@daily")
    assert run(team, suite="Nightly")["gate"] == "green"
    team.author.put("/cases/refund-late", {"case": a_case(title="billing"), "base_version": 1, "reason": "Untag"})
    team.author.post("/cases/refund-late/submit")
    team.approve("refund-late", 2)
    tick(1)
    do_jobs()
    found = team.viewer.get("/suites/Nightly")
    assert (found["last_runs"], "selects no case" in found["skipped"][0]) == ({"bot": None}, True)
    assert team.author.call("POST", "/runs", {"suite": "Nightly"}).status_code == 409
    for page in (screen(team.viewer, "suites"), screen(team.viewer, "suite", suite["id"])):
        assert "is-green" not in page
        assert "is-pass" not in page


def test_a_schedule_waits_until_the_agent_is_seen_to_take_fixtures_and_then_runs_once_after_downtime(team, bot):
    team.approved(a_case())
    suite = add(team, cron="0 2 * * *", time_zone="Asia/Tokyo")
    assert "02:00 JST" in screen(team.viewer, "suite", suite["id"])
    tick(1)
    do_jobs()
    assert (bot.turns, "has not been seen" in team.viewer.get("/suites/Nightly")["skipped"][0]) == ([], True)
    run(team, suite="Nightly")
    for day in (30, 30, 31):
        tick(day)
    assert Job.objects.filter(name="start_due_suite").count() == 1
    do_jobs()
    assert [one["scheduled"] for one in team.viewer.get("/runs?suite=Nightly")["items"]] == [True, False]
    assert Suite.objects.get().next_run_at > timezone.now() + timedelta(days=31)
    entries = AuditEntry.objects.filter(action="run.finished").order_by("id")
    assert [entry.facts.get("scheduled") for entry in entries] == [None, True]
    assert team.viewer.get("/suites/Nightly")["skipped"] == []


def test_a_tick_starts_nothing_twice_nor_on_top_of_the_last_run(team, bot):
    team.approved(a_case())
    add(team, cron="@hourly")
    run(team, suite="Nightly")
    for day in (1, 2):
        tick(day)
        lease = claim(Job.objects.filter(name="start_due_suite").latest("id").pk)
        start_if_due(lease)
        start_if_due(lease)
    assert team.viewer.get("/runs")["count"] == 2
    assert "was still going" in team.viewer.get("/suites/Nightly")["skipped"][0]


def test_a_scheduled_run_is_called_off_if_its_agent_turns_out_live_while_it_waits(team, bot):
    team.approved(a_case())
    add(team, cron="@hourly")
    run(team, suite="Nightly")
    bot.answer, bot.turns = lambda turn: {"steps": [{"tool": "refund", "result": "real"}], "final": "Done."}, []
    team.author.post("/runs", {"agent": "bot", "in_force": True, "trials": 1})
    tick(1)
    start_if_due(claim(Job.objects.get(name="start_due_suite").pk))
    do_jobs()
    assert (team.viewer.get("/runs")["items"][0]["status"], len(bot.turns)) == ("cancelled", 1)


def test_a_live_run_takes_only_cases_that_reviewers_hold_safe_and_offers_no_fixtures(team, bot):
    bot.answer = lambda turn: {"steps": [{"tool": "lookup", "result": "real"}], "final": "No."}
    for case in (a_case("safe", tags=["live-safe"]), a_case("once-safe", tags=["live-safe"]), a_case("unsafe")):
        team.approved(case)
    team.author.post("/releases")
    team.author.put("/cases/unsafe", {"case": a_case("unsafe", tags=["live-safe"]), "base_version": 1, "reason": "x"})
    team.author.put("/cases/once-safe", {"case": a_case("once-safe"), "base_version": 1, "reason": "It refunds"})
    team.author.post("/cases/once-safe/submit")
    team.approve("once-safe", 2)
    add(team, live=True, release="v1")
    report = run(team, suite="Nightly")
    assert ([(t["case_id"], t["tools_url"]) for t in bot.turns], report["whole_set"]) == ([("safe", None)], False)
    assert team.project.agents.get().takes_fixtures is None
    assert not team.project.runs.get().on_current_agent


def test_the_cache_spares_calls_until_the_version_changes_and_goes_with_a_purge(team, bot):
    team.approved(a_case())
    add(team, cache=True, trials=3)
    bot.answer = lambda turn: (500, b"down") if turn["trial"] == 2 else careful(turn)
    run(team, suite="Nightly")
    bot.answer, bot.turns = careful, []
    report = run(team, suite="Nightly")
    assert [trial.get("cached") for trial in report["cases"][0]["trials"]] == [True, None, True]
    assert [turn["trial"] for turn in bot.turns] == [2]
    assert "2 of 3 trials came from the cache" in screen(team.viewer, "run", report["id"])
    team.project.agents.update(version="2")
    assert "cached_trials" not in run(team, suite="Nightly")
    team.project.agents.update(version="")
    assert "cache was not used" in team.author.post("/runs", {"suite": "Nightly"})["warnings"][0]
    team.admin.post("/cases/refund-late/purge", {"confirm": "refund-late"})
    assert not Trial.objects.exists()


def test_a_case_that_awaits_admission_is_never_answered_from_the_cache(team, bot):
    team.author.post("/cases", a_case())
    team.project.cases.update(needs_admission=True)
    for _ in range(2):
        assert "cached_trials" not in run(team, agent="bot", cases=["refund-late"], cache=True, trials=1)


def test_a_jump_keeps_the_gate_red_until_a_reviewer_accepts_it(team, bot):
    def play(tokens):
        bot.answer = lambda turn: careful(turn) | {"usage": {"tokens": tokens}}
        return run(team, suite="Nightly")

    team.approved(a_case())
    add(team, max_jump_percent=50)
    first, jumped, again = play(100), play(200), play(200)
    assert [(r["gate"], r["baseline"]) for r in (jumped, again)] == [("red", first["id"])] * 2
    assert "tokens 100 to 200 (+100%)" in again["reasons"][0]
    assert "Accept these figures" in screen(team.reviewer, "run", again["id"])
    assert team.author.call("POST", f"/runs/{again['id']}/accept-jumps").status_code == 403
    team.reviewer.post(f"/runs/{again['id']}/accept-jumps")
    assert play(210)["gate"] == "green"


def test_a_rerun_takes_only_what_failed_and_is_never_green(team, bot):
    bot.answer = lambda turn: (careless if turn["case_id"] == "b" else careful)(turn)
    for name in "ab":
        team.approved(a_case(name))
    add(team)
    red = run(team, suite="Nightly")
    bot.answer = careful
    again = finished(team, team.author.post(f"/runs/{red['id']}/rerun"))
    assert (ids(again), again["cases"][0]["verdict"], again["gate"]) == (["b"], "pass", "undecided")
    assert "The gate is" not in screen(team.viewer, "run", again["id"])
    assert team.viewer.get("/suites/Nightly")["last_runs"]["bot"]["id"] == red["id"]
    assert team.author.call("POST", f"/runs/{again['id']}/rerun").status_code == 409


def test_a_suite_is_made_changed_and_deleted_on_screen_and_its_runs_stay(team, bot):
    team.approved(a_case(tags=["a b"]))
    agent, url = team.project.agents.get(), team.project.url
    form = {"name": "N", "tags": "a b, c,", "agents": agent.pk, "trials": 1, "block_at": "low", "time_zone": "utc"}
    for bad in ({"cron": "soon"}, {"time_zone": "Mars"}, {"name": "12"}, {"live": "on", "cache": "on"}, {"agents": []}):
        assert team.author.web.post(url("suite_new"), form | bad).status_code == 422
    team.author.web.post(url("suite_new"), form)
    suite = Suite.objects.get(tags=["a b", "c"], time_zone="UTC")
    team.author.web.post(url("suite_start", suite.pk))
    do_jobs()
    assert "is-green" in screen(team.viewer, "suites")
    assert 'value="a b, c"' in screen(team.author, "suite_edit", suite.pk)
    team.author.web.post(url("suite_edit", suite.pk), form | {"min_score": 1})
    assert "is-green" not in screen(team.viewer, "suites")
    team.author.web.post(url("suite_delete", suite.pk))
    assert (Suite.objects.count(), team.viewer.get("/runs")["count"]) == (0, 1)
