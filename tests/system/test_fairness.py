"""Long runs keep nothing else waiting, and workers share them. Each test holds an order of events, and no time."""

import json
import threading
import time
import urllib.request
from collections import Counter

import pytest

from tests.support.people import a_case
from tests.support.processes import kill, wait_for
from tests.support.sessions import a_session
from tests.system.test_crashes import own_redis  # noqa: F401 - a fixture

SPAN = {
    "traceId": "5b8efff798038103d269b633813fc60c",
    "spanId": "eee19b7ec3c1b174",
    "name": "chat",
    "attributes": [
        {"key": "gen_ai.conversation.id", "value": {"stringValue": "live"}},
        {"key": "input.value", "value": {"stringValue": "Where is order 7?"}},
        {"key": "output.value", "value": {"stringValue": "On its way."}},
    ],
}


class SlowAgent:
    """Answers the case "quick" at once, and any other only when it is let go."""

    def __init__(self):
        self.go, self.is_open = threading.Semaphore(0), False
        self.asked, self.busy, self.most, self._lock = [], Counter(), 0, threading.Lock()

    def __call__(self, turn):
        port = turn["tools_url"].split("/")[2]
        with self._lock:
            self.asked.append(turn["case_id"])
            self.busy[port] += 1
            self.most = max(self.most, self.busy.total())
        while turn["case_id"] != "quick" and not self.is_open and not self.go.acquire(timeout=0.05):
            pass
        with self._lock:
            self.busy[port] -= 1
        return {"steps": [], "final": "No."}


class Shop:
    def __init__(self, site, serve_agent):
        self.site, self.serve_agent, self.token = site, serve_agent, site.token("admin", "admin")
        for key in ("slow", "quick"):
            self.api("POST", "/cases", a_case(key))

    def api(self, *request):
        return self.site.api(self.token, *request)

    def connect(self, name, limit):
        agent = SlowAgent()
        self.api("POST", "/agents", {"name": name, "url": self.serve_agent(agent), "concurrency": limit})
        return agent

    def start(self, agent, case, trials):
        return self.api("POST", "/runs", {"agent": agent, "cases": [case], "trials": trials})["id"]

    def run(self, run_id):
        return self.api("GET", f"/runs/{run_id}")

    def send_span(self):
        body = json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [SPAN]}]}]}).encode()
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        urllib.request.urlopen(urllib.request.Request(f"{self.site.url}/v1/traces", body, headers), timeout=60).close()


def test_eight_long_runs_keep_no_import_live_session_round_or_try_waiting(site, serve_agent):
    shop = Shop(site.start(), serve_agent)
    agents = [shop.connect(f"agent-{number}", 2) for number in range(8)]
    long_runs = [shop.start(f"agent-{number}", "slow", 60) for number in range(8)]
    wait_for(lambda: all(agent.busy.total() == 2 for agent in agents))

    upload = shop.api("POST", "/imports", json.dumps(a_session(flags=[{"reason": "complaint"}])).encode())
    wait_for(lambda: shop.api("GET", f"/imports/{upload['id']}")["status"] == "finished")
    shop.send_span()
    wait_for(lambda: shop.api("GET", "/sessions")["count"] == 2)
    shop.api("POST", "/rounds", {})
    wait_for(lambda: shop.api("GET", "/rounds/current")["groups"])

    busy, next_suite, attempt = agents[0], shop.start("agent-0", "slow", 60), shop.start("agent-0", "quick", 1)
    for_a_slot = f"Waiting for a free slot: agent-0 takes 2 trials at a time, and is busy with run #{long_runs[0]}."
    wait_for(lambda: shop.run(attempt)["waiting_for"] == for_a_slot)
    assert shop.run(next_suite)["waiting_for"].startswith(f"Waiting for run #{long_runs[0]},")
    while shop.run(attempt)["status"] != "finished":
        busy.go.release()
        time.sleep(0.5)
    assert shop.run(long_runs[0])["status"] == "running"
    assert shop.run(next_suite)["status"] == "queued"

    for agent in agents:
        agent.is_open = True
    wait_for(lambda: all(shop.run(run_id).get("gate") == "green" for run_id in [*long_runs, next_suite]))
    assert [agent.most for agent in agents] == [2] * 8
    assert Counter(busy.asked) == {"slow": 120, "quick": 1}


@pytest.mark.usefixtures("own_redis")
def test_a_second_worker_joins_a_run_within_the_agents_limit_and_is_outlived(site, serve_agent):
    site.env["GOLDEN_WORKER_TRIALS"] = "4"
    shop = Shop(site.start(), serve_agent)
    agent, run_id = shop.connect("agent", 6), shop.start("agent", "slow", 60)
    wait_for(lambda: agent.busy.total() == 4)

    site.spawn("worker", "--concurrency=1", "--queue=runs")
    wait_for(lambda: sorted(agent.busy.values()) == [2, 4])
    kill(site.workers[0])
    agent.is_open = True

    assert wait_for(lambda: shop.run(run_id).get("gate")) == "green"
    trials = shop.api("GET", f"/runs/{run_id}/cases/slow")["trials"]
    assert [trial["number"] for trial in trials] == list(range(1, 61))
    assert (agent.most, len(agent.asked), shop.run(run_id)["trials_done"]) == (6, 64, 60)
