"""A Redis and a PostgreSQL of a test's own, on loopback, which it may freeze or stop."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from tests.support.processes import environment, free_port, running, wait_for
from tests.support.shared import unavailable


@contextmanager
def frozen(process):
    """With its children: `running` gave it a group of its own."""
    os.killpg(process.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGCONT)


@contextmanager
def redis_server(*options):
    if not shutil.which("redis-server"):
        unavailable("redis-server is not on PATH")
    command = ["redis-server", "--bind", "127.0.0.1", "--save", "", *map(str, options)]
    with running(command, environment(), stdout=subprocess.DEVNULL) as process:
        yield process


class Postgres:
    def __init__(self, folder):
        found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        if not found:
            unavailable("PostgreSQL's initdb is not installed")
        self._programs, self._folder, self._port = Path(found).parent, folder, free_port()
        self.url = f"postgres://postgres@127.0.0.1:{self._port}/postgres"
        self._options = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.getuid() == 0:  # it refuses to run as root
            shutil.chown(folder, "nobody")
            self._options["user"] = "nobody"
        subprocess.run([found, "-D", folder, "-U", "postgres", "-E", "UTF8", "--no-sync"], check=True, **self._options)

    def start(self):
        flags = ["-D", self._folder, "-h", "127.0.0.1", "-p", str(self._port), "-k", "", "-F"]
        self._process = subprocess.Popen([self._programs / "postgres", *flags], **self._options)
        wait_for(self._answers)

    def stop(self):
        self._process.send_signal(signal.SIGINT)
        self._process.wait()

    def _answers(self):
        with suppress(psycopg.OperationalError):
            return self.rows("SELECT 1")

    def rows(self, statement):
        with psycopg.connect(self.url, autocommit=True) as connection:
            return connection.execute(statement).fetchall()


@contextmanager
def postgres_server():
    with tempfile.TemporaryDirectory(prefix="golden-test-") as folder:
        server = Postgres(folder)
        server.start()
        try:
            yield server
        finally:
            server.stop()
