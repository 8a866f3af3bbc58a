"""What long runs cost everyone else, and what a second worker gains: `python benchmarks/fairness.py`.

With DATABASE_URL and REDIS_URL it also starts Compose's commands, on a database that it makes beside that one.
"""

import json
import os
import secrets
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import psycopg
from servers import GOLDENAPP, ROOT, Server, empty_server, serving, steady_agent
from spans import requests, small

CASES = [f"case-{number}" for number in range(20)]
LONG_RUNS, CAP = 8, 8


def post(server: Server, path: str, body: Any) -> Any:
    return server.api(path, json.dumps(body).encode())


def add_cases(server: Server) -> None:
    for key in CASES:
        post(server, "/cases", {"id": key, "input": "Refund order 7.", "expect": {"final_contains": ["old"]}})


def seconds_until(began: float, is_done: Callable[[], object]) -> float:
    while not is_done():
        time.sleep(0.05)
    return time.perf_counter() - began


def run_of(server: Server, run_id: int) -> Any:
    return next(run for run in server.api("/runs")["items"] if run["id"] == run_id)


def beside_long_runs(server: Server, url: str) -> str:
    add_cases(server)
    for number in range(LONG_RUNS):
        post(server, "/agents", {"name": f"agent-{number}", "url": f"{url}/slow", "concurrency": 8})
        post(server, "/runs", {"agent": f"agent-{number}", "cases": CASES, "trials": 100})
    seconds_until(0, lambda: all(run["trials_done"] for run in server.api("/runs")["items"]))

    took, began = {}, time.perf_counter()
    upload = post(server, "/imports", {"id": "one", "final": "Hello.", "flags": [{"reason": "complaint"}]})
    took["an import"] = seconds_until(began, lambda: server.api(f"/imports/{upload['id']}")["status"] == "finished")
    began = time.perf_counter()
    server.send("/v1/traces", requests(small, 1)[0], {"Content-Type": "application/x-protobuf"})
    took["a live session"] = seconds_until(began, lambda: server.api("/sessions")["count"] == 2)
    began = time.perf_counter()
    post(server, "/rounds", {})
    took["a round"] = seconds_until(began, lambda: server.api("/rounds/current")["groups"])
    began = time.perf_counter()
    tried = post(server, "/runs", {"agent": "agent-0", "cases": CASES[:1], "trials": 1})
    took["a try"] = seconds_until(began, lambda: run_of(server, tried["id"])["status"] == "finished")
    assert sum(run["status"] == "running" for run in server.api("/runs")["items"]) == LONG_RUNS
    return ", ".join(f"{name} {seconds:.1f} s" for name, seconds in took.items())


@contextmanager
def process(name: str, settings: dict[str, str]) -> Iterator[int]:
    """Gives the id of its process group, once it is ready for work."""
    command, env = [*GOLDENAPP, name], os.environ | settings
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=env, cwd=ROOT, stdout=quiet, stderr=quiet, start_new_session=True) as started:
        try:
            time.sleep(6)
            yield started.pid
        finally:
            os.killpg(started.pid, signal.SIGKILL)


@contextmanager
def several_processes(**more: str) -> Iterator[tuple[Server, dict[str, str]]]:
    """A web server, one worker and beat, and the settings with which to start another worker."""
    name = f"golden_fair_{secrets.token_hex(4)}"
    with ExitStack() as stack:
        admin = stack.enter_context(psycopg.connect(os.environ["DATABASE_URL"], autocommit=True))
        admin.execute(f"CREATE DATABASE {name}")
        stack.callback(admin.execute, f"DROP DATABASE {name} WITH (FORCE)")
        settings = more | {
            "DATABASE_URL": f"{os.environ['DATABASE_URL'].rpartition('/')[0]}/{name}",
            "GOLDEN_DATA_DIR": stack.enter_context(tempfile.TemporaryDirectory()),
            "GOLDEN_REDIS_PREFIX": f"{name}:",
        }
        adding = [*GOLDENAPP, "adduser", "bench", "--project", "bench", "--role", "admin", "--token"]
        token = subprocess.check_output(adding, env=os.environ | settings, cwd=ROOT, text=True).split()[-1]
        server = stack.enter_context(serving(**settings))
        server.token = token
        stack.enter_context(process("beat", settings))
        stack.enter_context(process("worker", settings))
        yield server, settings


def timed_run(server: Server, half_way: Callable[[], object] = lambda: None) -> float:
    began = time.perf_counter()
    run_id = post(server, "/runs", {"agent": "agent", "cases": CASES, "trials": 50})["id"]
    seconds_until(began, lambda: run_of(server, run_id)["trials_done"] >= 500)
    half_way()
    seconds = seconds_until(began, lambda: run_of(server, run_id)["status"] == "finished")
    for key in CASES:
        trials = server.api(f"/runs/{run_id}/cases/{key}")["trials"]
        assert [(trial["number"], trial["verdict"]) for trial in trials] == [(n, "pass") for n in range(1, 51)]
    return seconds


def with_a_second_worker(url: str) -> str:
    with several_processes(GOLDEN_WORKER_TRIALS=str(CAP)) as (server, settings):
        add_cases(server)
        post(server, "/agents", {"name": "agent", "url": url, "concurrency": 2 * CAP})
        one = timed_run(server)
        with process("worker", settings) as second:
            two = timed_run(server)
            killed = timed_run(server, lambda: os.killpg(second, signal.SIGKILL))
    return f"one worker {one:.1f} s, two {two:.1f} s ({two / one:.2f} x), one of them killed half way {killed:.1f} s"


if __name__ == "__main__":
    with steady_agent() as address:
        with empty_server() as alone:
            print(f"beside {LONG_RUNS} long runs, on one process: {beside_long_runs(alone, address)}", flush=True)
        if os.environ.get("DATABASE_URL") and os.environ.get("REDIS_URL"):
            with several_processes() as (web, _):
                print(f"the same, on Compose's commands: {beside_long_runs(web, address)}", flush=True)
            print(f"1,000 trials of 100 ms, {CAP} at once a worker: {with_a_second_worker(address)}")
