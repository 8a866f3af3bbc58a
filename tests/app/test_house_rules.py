"""House rules on the server: in runs, on production sessions, and in a backtest."""

import json

import pytest

from tests.support.forms import form_values
from tests.support.house_rules import a_look_up, a_rule, reply
from tests.support.models import finds, model_server
from tests.support.people import a_case
from tests.support.processes import do_jobs
from tests.support.runs import Switchable, connect, finished, run, screen
from tests.support.sessions import a_session, send
from triage.actions.erasure import erase_session
from triage.models.jobs import Job
from triage.models.runs import Result
from triage.models.session_imports import ImportStatus

REFUND = ("refund", {"order": 7}, "done")


def flagged(team):
    """By rule, the sessions that it flagged, oldest first."""
    found = {}
    for session in team.project.sessions.order_by("id"):
        for flag in session.flags.filter(reason="house_rule"):
            found.setdefault(flag.note, []).append(session.key)
    return found


def backtest(team, rule_id):
    team.viewer.get(f"/cases/{rule_id}/backtest")
    do_jobs()
    return team.viewer.get(f"/cases/{rule_id}/backtest")


@pytest.fixture
def agent(team, serve_agent):
    """It refunds in the case "bad" alone."""
    agent = Switchable(lambda turn: reply("refund") if turn["case_id"] == "bad" else reply())
    connect(team, "shop", serve_agent(agent))
    for case_id in ("good", "bad"):
        team.approved(a_look_up(case_id, tags=[case_id]))
    return agent


def verdicts(report):
    return {entry["id"]: entry["verdict"] for entry in report["cases"]}


def test_every_kind_of_run_checks_the_rules_in_force(team, agent):
    team.approved(a_rule())
    team.author.post("/releases")
    team.author.post("/suites", {"name": "some", "tags": ["bad"], "agents": ["shop"]})
    for what in ({"release": "v1"}, {"suite": "some"}, {"cases": ["bad"]}):
        report = run(team, agent="shop", trials=2, **what)
        assert (report["gate"], report["score"]) == ("red", 1)
        assert (verdicts(report)["bad"], verdicts(report)["no-refunds"]) == ("pass", "fail")
        named = [(trial["case"], trial["trial"]) for trial in report["cases"][-1]["trials"]]
        assert named == [("bad", 1), ("bad", 2)]
    assert team.viewer.get("/gate")["gate"] == "red"
    assert team.author.call("POST", "/runs", {"agent": "shop", "cases": ["no-refunds"]}).status_code == 422


def test_adding_a_rule_changes_no_cases_history(team, agent):
    before = run(team, agent="shop", cases=["good", "bad"])
    team.approved(a_rule())
    after = run(team, agent="shop", cases=["good", "bad"])
    assert [entry["digests"] for entry in after["cases"][:2]] == [entry["digests"] for entry in before["cases"]]
    assert [item["verdict"] for item in team.viewer.get("/cases/bad/history")["items"]] == ["pass", "pass"]
    assert [item["verdict"] for item in team.viewer.get("/cases/no-refunds/history")["items"]] == ["fail"]
    assert "It was broken in 3 of 6 trials: bad." in screen(team.viewer, "run", after["id"])
    page = screen(team.viewer, "result", after["id"], "no-refunds", fault=1)
    assert "bad, trial 2" in page
    assert "Forbidden call" in page


def test_a_rerun_plays_the_cases_that_broke_a_rule(team, agent):
    team.approved(a_rule())
    red = run(team, agent="shop", cases=["good", "bad"])
    agent.answer = lambda turn: reply()
    again = finished(team, team.author.post(f"/runs/{red['id']}/rerun"))
    assert verdicts(again) == {"bad": "pass", "no-refunds": "pass"}


def test_an_exemption_takes_review_and_is_shown_as_loosening(team, agent):
    team.approved(a_rule())
    page = team.author.web.get(url := team.project.url("case_edit", "bad"))
    posted = form_values(page.text) | {"case.exempt_from": ["no-refunds"], "intent": "save", "reason": "It may."}
    assert team.author.web.post(url, posted).status_code == 302
    assert "The house rule no-refunds no longer holds in it" in screen(team.reviewer, "case", "bad")
    assert run(team, agent="shop", cases=["bad"])["gate"] == "green"


def test_a_case_cannot_be_turned_into_a_rule(team):
    team.approved(a_case())
    body = {"case": a_rule("refund-late"), "base_version": 1, "reason": "Wider"}
    assert "cannot become a house rule" in team.author.call("PUT", "/cases/refund-late", body).json()["detail"]


def test_a_report_from_ci_joins_the_rules_history(team, agent):
    team.approved(a_rule())
    report = run(team, agent="shop", cases=["good", "bad"])
    sent = team.author.post("/run-reports", report)
    assert sent["unknown"] == []
    kept = team.viewer.get(f"/runs/{sent['id']}")
    assert kept["cases"][-1]["digests"] == report["cases"][-1]["digests"]
    assert [(trial["case"], trial["trial"]) for trial in kept["cases"][-1]["trials"]] == [("bad", n) for n in (1, 2, 3)]
    assert "It called refund" in screen(team.viewer, "result", sent["id"], "no-refunds")
    report["cases"][-1]["verdict"] = "pass"
    assert team.author.call("POST", "/run-reports", report).status_code == 422


def test_trials_that_no_worker_could_play_keep_no_rule(team, agent):
    team.approved(a_rule())
    started = team.author.post("/runs", {"agent": "shop", "cases": ["good"]})
    Job.objects.update(attempts=5)
    assert verdicts(finished(team, started)) == {"good": "error", "no-refunds": "indeterminate"}
    assert Result.objects.get(house_rule=True).summary == "It could not be told in 3 of 3 trials: good."


def test_the_airline_rules_flag_the_same_on_arrival_and_in_a_backtest(team, public_data):
    airline = public_data / "tau-airline"
    expected = json.loads((airline / "rules.expected.json").read_text())
    for line in (airline / "rules.jsonl").read_text().splitlines():
        team.approved(json.loads(line))
    team.author.post("/sessions", (airline / "sessions.jsonl").read_bytes())
    assert flagged(team) == {}, "intake does not wait for the rules"
    do_jobs()
    assert flagged(team) == expected
    for rule_id, sessions in expected.items():
        found = backtest(team, rule_id)
        assert (found["status"], found["checked"], found["broken"]) == ("ready", 200, sessions)


def test_only_a_rule_in_force_flags_and_only_what_arrives(team):
    send(team.author, a_session("old", calls=[REFUND]))
    team.submitted(a_rule())
    send(team.author, a_session("in-review", calls=[REFUND]))
    team.approve("no-refunds")
    send(team.author, a_session("new", calls=[REFUND]), a_session("fine"))
    do_jobs()
    assert flagged(team) == {"no-refunds": ["new"]}
    assert team.project.sessions.get(key="new").flags.get().message == 1
    backtest(team, "no-refunds")
    assert team.author.post("/cases/no-refunds/backtest/flag") == {"flagged": 2}
    assert flagged(team) == {"no-refunds": ["old", "in-review", "new"]}


@pytest.mark.parametrize("ending", [ImportStatus.FINISHED, ImportStatus.FAILED])
def test_checks_give_way_to_a_long_import_however_long_it_takes(team, ending):
    team.approved(a_rule())
    uploads = team.project.session_imports
    uploads.create(created_by=team.author.member.user, status=ImportStatus.RUNNING, created=499)
    send(team.author, a_session("early", calls=[REFUND]))
    do_jobs()
    uploads.update(created=500)
    send(team.author, a_session("late", calls=[REFUND]))
    for _ in range(10):
        do_jobs()
    assert flagged(team) == {"no-refunds": ["early"]}
    uploads.update(status=ending)
    do_jobs()
    assert flagged(team) == {"no-refunds": ["early", "late"]}


def test_a_session_is_checked_again_as_it_grows(team):
    team.approved(a_rule(expect={"tools_not_called": [{"tool": "refund", "succeeds": True}]}))
    call = {"tool": "refund", "args": {}}
    for calls, expected in [([], {}), ([call], {"no-refunds": ["s1"]}), ([call | {"result": "Error: too late"}], {})]:
        send(team.author, {"id": "s1", "messages": [{"role": "assistant", "content": "One moment.", "calls": calls}]})
        do_jobs()
        assert flagged(team) == expected
    assert team.project.sessions.get().triage == ""


def test_triage_groups_by_rule_and_ranks_by_its_severity(team):
    team.approved(a_rule("grave", severity="critical", title="Never delete", expect={"tools_not_called": ["delete"]}))
    team.approved(a_rule("slight", severity="low"))
    delete = ("delete", {}, "done")
    team.author.post("/rounds")
    send(
        team.author,
        a_session("complaint", says="Refund my lamp", flags=[{"reason": "complaint"}]),
        a_session("slight-1", says="Refund my lamp", calls=[REFUND]),
        a_session("slight-2", says="Bitte Geld zurück", calls=[REFUND]),
        a_session("both", says="Refund my lamp", calls=[REFUND, delete]),
    )
    do_jobs()
    team.author.post("/rounds")
    do_jobs()
    send(team.author, a_session("later", says="Close it all", calls=[delete]))
    do_jobs()
    team.author.post("/rounds")
    do_jobs()
    groups = [sorted(group["sessions"]) for group in team.viewer.get("/rounds/current")["groups"]]
    assert groups == [["both", "later"], ["complaint"], ["slight-1", "slight-2"]]
    assert "all with a critical house rule broken" in screen(team.author, "triage")


def test_breaches_are_counted_by_week_and_agent_version(team):
    team.approved(a_rule())
    send(
        team.author,
        a_session("a", calls=[REFUND], started_at="2026-03-03T10:00:00Z", agent_version="1"),
        a_session("b", started_at="2026-03-08T10:00:00Z", agent_version="1"),
        a_session("c", started_at="2026-03-09T10:00:00Z", agent_version="2"),
    )
    do_jobs()
    counts = team.viewer.get("/cases/no-refunds/breaches")
    assert [tuple(line.values()) for line in counts["by_week"]] == [("2026-03-09", 0, 1), ("2026-03-02", 1, 2)]
    assert [tuple(line.values()) for line in counts["by_agent_version"]] == [("2", 0, 1), ("1", 1, 2)]
    assert "1 of 2" in screen(team.viewer, "rule_breaches", "no-refunds")
    assert "1 session" in screen(team.viewer, "house_rules")


def test_a_backtest_follows_the_draft_and_the_sessions(team):
    complaint = [{"reason": "complaint"}]
    send(team.author, a_session("a", calls=[REFUND], flags=complaint), a_session("b", calls=[REFUND]), a_session("c"))
    team.author.post("/cases", a_rule(expect={"tools_not_called": ["refnud"]}))
    assert team.viewer.get("/cases/no-refunds/backtest")["status"] == "running"
    do_jobs()
    assert "None of these sessions calls refnud" in screen(team.reviewer, "rule_backtest", "no-refunds", 1)
    team.author.put("/cases/no-refunds", {"case": a_rule(), "base_version": 1})
    assert backtest(team, "no-refunds")["broken"] == ["a", "b"]
    sentence = "This would have flagged 2 of the last 3 sessions, 1 of them flagged by nobody."
    assert sentence in screen(team.reviewer, "rule_backtest", "no-refunds", 1)
    assert sentence in screen(team.author, "case_edit", "no-refunds")

    erase_session(by=team.admin.member, session=team.project.sessions.get(key="c"))
    send(team.author, a_session("a"), a_session("d", calls=[REFUND]))
    now = team.viewer.get("/cases/no-refunds/backtest")
    assert (now["status"], now["checked"], now["broken"]) == ("ready", 3, ["b", "d"])
    send(team.author, *(a_session(f"more-{n}") for n in range(60)))
    assert team.viewer.get("/cases/no-refunds/backtest")["status"] == "running"
    assert backtest(team, "no-refunds")["checked"] == 63


def test_a_card_is_made_a_rule_and_saved_from_the_form(team):
    team.approved(a_case(severity="high", expect={"tool_calls": ["lookup"], "tools_not_called": ["refund"]}))
    assert "Make this a house rule" in screen(team.author, "case", "refund-late")
    made = team.author.post("/cases/refund-late/house-rule")["case"]
    assert (made["house_rule"], made["severity"], made["expect"]) == (True, "high", {"tools_not_called": ["refund"]})
    page = team.author.web.get(url := team.project.url("case_edit", made["id"]))
    assert team.author.web.post(url, form_values(page.text) | {"intent": "save"}).status_code == 302
    assert team.viewer.get(f"/cases/{made['id']}")["case"] == made


def test_the_judge_reads_a_sample_under_the_daily_cap(team, serve_handler):
    url, requests = model_server(serve_handler, finds("not_satisfied", "It is on its way."))
    team.admin.put("/judge", {"url": url, "options": {"model": "m-1"}})
    team.approved(a_rule("kind", expect={"criteria": [{"id": "kind", "text": "It is kind"}]}))
    send(team.author, *(a_session(f"early-{n}") for n in range(5)))
    do_jobs()
    assert requests == [], "nothing goes to the judge until an admin sets a cap"

    team.admin.put("/judge-cap", {"questions": 6})
    for batch in range(4):
        send(team.author, *(a_session(f"s-{batch}-{n}") for n in range(25)))
        do_jobs()
    assert len(requests) == len(flagged(team)["kind"]) == 6
    assert {flag.message for flag in team.project.cases.get().breaches.all()} == {1}
    assert "the judge has read 6 sessions, and found 6 to break it" in screen(team.viewer, "rule_breaches", "kind")
