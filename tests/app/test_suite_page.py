"""An open suite's page is sent what has changed, and nothing otherwise."""

import html
import json
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.agents import careful, careless
from tests.support.people import a_case
from tests.support.processes import do_jobs
from tests.support.runs import connect, run
from triage.actions.schedules import take_ticks


@pytest.fixture
def address(team, serve_agent):
    connect(team, "bot", serve_agent(careful))
    connect(team, "old", serve_agent(careless))
    team.approved(a_case())
    suite = team.author.post("/suites", {"name": "Nightly", "agents": ["bot", "old"], "trials": 1, "cron": "@daily"})
    return team.project.url("suite", suite["id"])


def poll(team, shown):
    """As the page in `shown` would."""
    address, headers = re.search(r'hx-get="([^"]+)"\s+hx-headers="([^"]+)"', shown.text).groups()
    return team.viewer.web.get(address, headers=json.loads(html.unescape(headers)) | {"HX-Request": "true"})


def test_an_idle_page_is_left_alone_until_the_schedule_fires(team, address):
    run(team, suite="Nightly", agent="bot")
    page = team.viewer.web.get(address)
    assert poll(team, page).status_code == 204
    take_ticks(timezone.now() + timedelta(days=2))
    do_jobs()
    update = poll(team, page)
    assert team.project.url("result", team.project.runs.get(scheduled=True).pk, "refund-late") in update.text
    assert "no-store" in update["Cache-Control"]
    assert poll(team, update).status_code == 204


def test_a_colleague_s_run_shows_at_once_and_the_grid_is_redrawn_only_when_it_ends(team, address):
    run(team, suite="Nightly", agent="bot")
    page = team.viewer.web.get(address)
    team.author.post("/suites/Nightly/runs")
    started = poll(team, page)
    assert "is queued" in started.text
    assert 'id="grid"' not in started.text
    do_jobs()
    assert 'id="grid" hx-swap-oob="true"' in poll(team, started).text


def test_each_agent_s_runs_stand_together_and_the_newest_is_last(team, address):
    first, second, third = (run(team, suite="Nightly", agent=agent)["id"] for agent in ("bot", "old", "bot"))
    columns = re.findall(r'id="grid-run-(\d+)"', team.viewer.web.get(address).text)
    assert list(map(int, columns)) == [second, first, third]
