"""Workers and servers, run for real: embedded on SQLite, as processes of their own on PostgreSQL and Redis."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

import psycopg
import pytest
from django.conf import settings
from django.db import connection
from django.utils import timezone

import triage.jobs.tasks  # noqa: F401 - registers the jobs
from goldenapp.embedded import embedded_worker
from tests.support.shared import ROOT
from triage.actions.jobs import sweep
from triage.jobs.leases import do_job
from triage.models.jobs import Job

GOLDENAPP = [sys.executable, "-m", "goldenapp"]


def wait_for(condition, seconds=90):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return value


def do_jobs():
    """Do every due job here and now, and those that they make. For tests that are not about the worker."""
    seen = set()
    while due := list(Job.objects.exclude(pk__in=seen).order_by("id").values_list("id", flat=True)):
        seen.update(due)
        for job_id in due:
            do_job(job_id)
        if not connection.in_atomic_block:  # so a worker that an earlier test started can see them, and may be quicker
            wait_for(lambda: not Job.objects.filter(lease_until__gt=timezone.now()).exists())


def jobs_done():
    """Wait for the worker to empty the job table."""
    wait_for(lambda: sweep() or not Job.objects.exists())


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def environment(**changes):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("DJANGO_")}
    return inherited | {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": "1"} | changes


def goldenapp(*arguments, cwd=None, env=None):
    command = [*GOLDENAPP, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=env or environment(), timeout=300)


@contextmanager
def running(command, env, **options):
    """A process in a group of its own, which ends with the block."""
    process = subprocess.Popen(command, env=env, start_new_session=True, **options)
    try:
        yield process
    finally:
        kill(process)


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def postgres_url(name):
    return urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{name}").geturl()


@contextmanager
def scratch_postgres():
    name = f"golden_test_{secrets.token_hex(4)}"
    with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield postgres_url(name)
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def _worker(django_db_setup):
    if not settings.REDIS_URL:
        with embedded_worker():
            yield
        return
    name = connection.settings_dict["NAME"]
    url = postgres_url(name) if connection.vendor == "postgresql" else f"sqlite:///{name}"
    with running([*GOLDENAPP, "worker", "--concurrency=2"], environment(DATABASE_URL=url)):
        yield


@pytest.fixture
def worker(transactional_db, _worker):
    """A real Celery worker on the test's database. There is no beat: `jobs_done` sweeps."""


class Site:
    """`goldenapp serve` on a database of its own; with REDIS_URL, a worker and beat beside it."""

    def __init__(self, folder, stack):
        self._stack, self.port, self.log = stack, free_port(), folder / "server.log"
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = environment(GOLDEN_DATA_DIR=str(folder / "data"), GOLDEN_REDIS_PREFIX=f"golden-test-{self.port}:")
        if os.environ.get("DATABASE_URL"):
            self.env["DATABASE_URL"] = stack.enter_context(scratch_postgres())

    def spawn(self, *arguments):
        log = self._stack.enter_context(self.log.open("a"))
        return self._stack.enter_context(running([*GOLDENAPP, *arguments], self.env, stdout=log, stderr=log))

    def start(self, *flags):
        self.server = self.spawn("serve", "--port", str(self.port), *flags)
        wait_for(self.is_up)
        if self.env.get("REDIS_URL"):
            self.workers, self.beat = [self.spawn("worker", "--concurrency=2")], self.spawn("beat")
        return self

    def is_up(self):
        assert self.server.poll() is None, self.log.read_text()
        with suppress(OSError), urllib.request.urlopen(f"{self.url}/healthz", timeout=5):
            return True

    def token(self, name, role, slug="shop"):
        added = goldenapp("adduser", name, "--project", slug, "--role", role, "--token", env=self.env)
        assert added.returncode == 0, added.stderr
        return added.stdout.split()[-1]

    def api(self, token, method, path, body=None, slug="shop"):
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.url}/api/v1/projects/{slug}{path}", data, headers, method=method)
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.load(response)


@pytest.fixture
def site(tmp_path):
    """Not yet started: call `site.start()` or `site.start("--demo")`."""
    with ExitStack() as stack:
        yield Site(tmp_path, stack)
