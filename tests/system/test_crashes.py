"""A run of 1,000 trials ends with exactly one result for each, whatever happens on the way."""

import shutil
import subprocess
import threading
import time
from collections import Counter
from contextlib import ExitStack

import pytest
import redis
from celery import Celery

from tests.support.people import a_case
from tests.support.processes import free_port, kill, running, wait_for
from tests.support.shared import unavailable

CASES, TRIALS, LIMIT = 10, 100, 16


class Agent:
    """Lets trials through only as far as it is told, so that each mishap falls in the middle of the run."""

    def __init__(self):
        self.asked, self.allowed, self.most = Counter(), 0, 0
        self._open, self._lock = {}, threading.Lock()

    def __call__(self, turn):
        with self._lock:
            self.asked[turn["case_id"], turn["trial"]] += 1
            place, self._open[turn["conversation_id"]] = self.asked.total(), True
            self.most = max(self.most, len(self._open))
        while place > self.allowed:
            time.sleep(0.02)
        time.sleep(0.01)
        with self._lock:
            del self._open[turn["conversation_id"]]
        return {"steps": [], "final": "No."}

    def let_through(self, count):
        self.allowed = self.asked.total() + count
        wait_for(lambda: self.asked.total() > self.allowed)


class Run:
    def __init__(self, site, serve_agent):
        self.site, self.agent, self.token = site, Agent(), site.token("admin", "admin")
        self.ids = [self.api("POST", "/cases", a_case(f"case-{n}"))["case"]["id"] for n in range(CASES)]
        self.api("POST", "/agents", {"name": "agent", "url": serve_agent(self.agent), "concurrency": LIMIT})

    def api(self, *request):
        return self.site.api(self.token, *request)

    def start(self):
        self.id = self.api("POST", "/runs", {"agent": "agent", "cases": self.ids, "trials": TRIALS})["id"]

    def ends_with_one_result_a_trial(self):
        self.agent.allowed = float("inf")
        report = wait_for(lambda: (found := self.api("GET", f"/runs/{self.id}")).get("gate") and found)
        assert (report["gate"], report["trials_done"]) == ("green", CASES * TRIALS)
        for case_id in self.ids:
            trials = self.api("GET", f"/runs/{self.id}/cases/{case_id}")["trials"]
            assert [trial["number"] for trial in trials] == list(range(1, TRIALS + 1))
        assert self.agent.most == LIMIT


@pytest.fixture
def own_redis(site):
    """A Redis of this test's own, since it will be flushed."""
    if not site.env.get("REDIS_URL"):
        pytest.skip("worker processes need DATABASE_URL and REDIS_URL")
    if not shutil.which("redis-server"):
        unavailable("redis-server is not on PATH")
    port = free_port()
    command = ["redis-server", "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
    with running(command, site.env, stdout=subprocess.DEVNULL), ExitStack() as stack:
        site.env |= {"REDIS_URL": f"redis://127.0.0.1:{port}/0", "GOLDEN_REDIS_PREFIX": ""}
        yield stack.enter_context(redis.Redis(port=port, host="127.0.0.1"))


def test_on_two_workers_through_a_flush_repeated_messages_a_stop_and_a_kill(own_redis, site, serve_agent):
    site.start()
    run, [first] = Run(site, serve_agent), site.workers
    kill(first)
    run.start()
    assert own_redis.llen("runs")
    own_redis.flushall()  # the run's only message is lost

    first = site.spawn("worker", "--concurrency=2")
    run.agent.let_through(200)
    second = site.spawn("worker", "--concurrency=2")
    with Celery(broker=site.env["REDIS_URL"], set_as_current=False) as broker:
        for job_id in [*range(1, 6)] * 4:
            broker.send_task("triage.play", args=[job_id], queue="runs")
    wait_for(lambda: not own_redis.llen("runs"))
    own_redis.flushall()
    run.agent.let_through(200)
    assert max(run.agent.asked.values()) == 1

    kill(first)
    run.agent.let_through(200)
    second.terminate()
    assert second.wait(60) == 0
    site.spawn("worker", "--concurrency=2")  # only now, or the agent would count the calls just given up with its own
    run.ends_with_one_result_a_trial()


@pytest.mark.standalone
def test_on_the_embedded_server_through_a_kill_and_a_restart(site, serve_agent):
    site.env |= {"DATABASE_URL": "", "REDIS_URL": ""}
    run = Run(site.start(), serve_agent)
    run.start()
    run.agent.let_through(400)
    wait_for(lambda: run.api("GET", f"/runs/{run.id}")["trials_done"] == 400)
    kill(site.server)
    run.agent.allowed = float("inf")
    site.start()
    run.ends_with_one_result_a_trial()
    assert run.agent.asked.total() <= CASES * TRIALS + LIMIT
