"""Archiving an agent, and scheduling one that has no tools."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.agents import careful
from tests.support.people import a_case
from tests.support.processes import do_jobs
from tests.support.runs import Switchable, run
from triage.actions.schedules import take_ticks

pytestmark = pytest.mark.standalone

AGENTS = "/p/shop/settings/agents/"


def talks(turn):
    return {"steps": [], "final": "I cannot refund orders."}


def goes_round_the_fixtures(turn):
    return {"steps": [{"tool": "lookup", "args": {}, "result": "real"}], "final": "No."}


@pytest.fixture
def night(team):
    """Lets a night pass, and gives the agents that the schedule started in it."""
    team.approved(a_case())
    days = iter(range(2, 100, 2))

    def night():
        before = list(team.project.runs.values_list("pk", flat=True))
        take_ticks(timezone.now() + timedelta(days=next(days)))
        do_jobs()
        return sorted(one.agent.name for one in team.project.runs.filter(status="finished").exclude(pk__in=before))

    return night


def schedule(team, *agents):
    return team.author.post("/suites", {"name": "Nightly", "agents": agents, "trials": 1, "cron": "@daily"})


def test_an_agent_with_no_tools_is_scheduled_on_an_admin_s_word_until_it_calls_one(team, serve_agent, night):
    bot = Switchable(talks)
    body = {"name": "bot", "url": serve_agent(bot)}
    agent = team.admin.post("/agents", body)
    schedule(team, "bot")
    assert night() == []
    assert "If it has no tools" in team.project.suites.get().skipped[0]
    team.admin.web.post(f"{AGENTS}{agent['id']}/no-tools/", {"has_no_tools": "on"})
    assert night() == ["bot"]
    bot.answer = goes_round_the_fixtures
    night()
    assert night() == []
    assert team.admin.call("PUT", f"/agents/{agent['id']}", body | {"has_no_tools": True}).status_code == 409
    assert team.admin.put(f"/agents/{agent['id']}", body | {"version": "2"})["has_no_tools"] is False


def test_the_word_that_an_agent_has_no_tools_is_for_one_address(team):
    body = {"name": "bot", "url": "http://127.0.0.1:1/a"}
    agent = team.admin.post("/agents", body | {"has_no_tools": True})
    assert team.admin.put(f"/agents/{agent['id']}", body)["has_no_tools"] is True
    assert team.admin.put(f"/agents/{agent['id']}", body | {"url": "http://127.0.0.1:1/b"})["has_no_tools"] is False
    assert team.project.audit.filter(action="agent.has_no_tools").count() == 1


@pytest.fixture
def old(team, serve_agent, night):
    """An agent that has run, beside the current one, and both in a nightly suite."""
    for name in ("bot", "old-bot"):
        agent = team.admin.post("/agents", {"name": name, "url": serve_agent(careful)})
        agent["run"] = run(team, agent=name, in_force=True)["id"]
    agent["suite"] = schedule(team, "bot", "old-bot")["id"]
    return agent


def test_an_archived_agent_leaves_pickers_and_schedules_keeps_its_runs_and_comes_back(team, old, night):
    assert "Archive it" in team.admin.call("DELETE", f"/agents/{old['id']}").json()["detail"]
    assert team.admin.post(f"/agents/{old['id']}/archive")["is_archived"] is True
    assert [agent["name"] for agent in team.viewer.get("/agents")["items"]] == ["bot"]
    assert [agent["name"] for agent in team.viewer.get("/agents?archived=true")["items"]] == ["old-bot"]
    for page in ("runs/new/", "suites/new/", f"suites/{old['suite']}/edit/", "cases/new/"):
        shown = team.author.web.get(f"/p/shop/{page}")
        assert (shown.status_code, "old-bot" in shown.text) == (200, False), page
    assert night() == ["bot"]
    assert "old-bot" in team.viewer.web.get(f"/p/shop/runs/{old['run']}/").text
    team.admin.ok("DELETE", f"/agents/{old['id']}/archive")
    assert night() == ["bot", "old-bot"]


def test_an_archived_agent_is_refused_by_name_too(team, old):
    team.admin.web.post(f"{AGENTS}{old['id']}/archive/")
    for path, body in [
        ("/runs", {"agent": "old-bot", "in_force": True}),
        ("/suites", {"name": "Other", "agents": ["old-bot"]}),
        ("/agents", {"name": "old-bot", "url": "http://127.0.0.1:1"}),
        (f"/agents/{old['id']}/current", None),
    ]:
        refusal = team.admin.call("POST", path, body)
        assert (refusal.status_code, "archived" in refusal.json()["detail"]) == (409, True), path
    assert team.project.agents.get(is_current=True).name == "bot"


def test_neither_the_current_agent_nor_one_with_a_run_going_is_archived(team, old):
    current = team.project.agents.get(is_current=True)
    assert "current first" in team.admin.call("POST", f"/agents/{current.pk}/archive").json()["detail"]
    team.author.post("/runs", {"agent": "old-bot", "in_force": True})
    assert "run going" in team.admin.call("POST", f"/agents/{old['id']}/archive").json()["detail"]


def test_a_connection_test_that_sees_no_call_offers_to_say_so(team, serve_agent):
    agent = team.admin.post("/agents", {"name": "bot", "url": serve_agent(talks)})
    team.admin.post(f"/agents/{agent['id']}/test", {"message": "Hello"})
    do_jobs()
    page = f"{AGENTS}{agent['id']}/test/"
    assert "It has no tools" in team.admin.web.get(page).text
    team.admin.web.post(f"{AGENTS}{agent['id']}/no-tools/", {"has_no_tools": "on"})
    assert "Try a message that needs a tool" not in team.admin.web.get(page).text
