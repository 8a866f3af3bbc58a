"""The processes that benchmarks measure against: a real server, its peer, and an agent."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
GOLDENAPP = [sys.executable, "-m", "goldenapp"]
#: See docs/test-data.md.
PUBLIC_DATA = ROOT / (os.environ.get("GOLDEN_TEST_DATA") or "../shared/data")
CONVERSATIONS = PUBLIC_DATA / "tau2-retail/sessions.jsonl"


@dataclass
class Server:
    url: str
    token: str
    pid: int
    #: Tokens of other people, who can approve.
    reviewers: list[str] = field(default_factory=list)

    def send(self, path: str, body: Any = None, headers: dict[str, str] | None = None) -> bytes:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"} | (headers or {})
        with urllib.request.urlopen(urllib.request.Request(self.url + path, body, headers), timeout=900) as response:
            return bytes(response.read())

    def api(self, path: str, body: Any = None, headers: dict[str, str] | None = None) -> Any:
        return json.loads(self.send(f"/api/v1/projects/bench{path}", body, headers))

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> int:
        return int(Path(f"/proc/{self.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) // 1024


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def steady_agent() -> Iterator[str]:
    port = free_port()
    command = [sys.executable, str(ROOT / "benchmarks/steady_agent.py"), str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()  # its greeting, once it listens
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def serving(*flags: str, **settings: str) -> AbstractContextManager[Server]:
    """`goldenapp serve` with these settings, from the moment that it is ready."""
    port = free_port()
    return _started([*GOLDENAPP, "serve", f"--port={port}", *flags], port, settings)


def phoenix(peers_python: str, folder: str) -> AbstractContextManager[Server]:
    """Arize Phoenix on SQLite in that folder, with everything that would call outward turned off."""
    port = free_port()
    settings = {
        "PHOENIX_HOST": "127.0.0.1",
        "PHOENIX_PORT": str(port),
        "PHOENIX_WORKING_DIR": folder,
        "PHOENIX_TELEMETRY_ENABLED": "false",
        "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
        "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
    }
    return _started([peers_python, str(ROOT / "benchmarks/peers.py"), "phoenix"], port, settings)


@contextmanager
def _started(command: list[str], port: int, settings: dict[str, str]) -> Iterator[Server]:
    with subprocess.Popen(command, env=os.environ | settings, cwd=ROOT, stdout=subprocess.DEVNULL) as one:
        try:
            server = Server(f"http://127.0.0.1:{port}", "", one.pid)
            deadline = time.monotonic() + 180
            while not _is_up(server):
                assert one.poll() is None and time.monotonic() < deadline, "the server did not start"
                time.sleep(0.05)
            yield server
        finally:
            one.terminate()


def _is_up(server: Server) -> bool:
    with suppress(OSError):
        server.send("/healthz")
        return True
    return False


def embedded(folder: str) -> dict[str, str]:
    return {"GOLDEN_DATA_DIR": folder, "DATABASE_URL": "", "REDIS_URL": ""}


@contextmanager
def empty_server(reviewers: int = 0) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        tokens = []
        for number in range(1 + reviewers):
            adding = [*GOLDENAPP, "adduser", f"bench{number}", "--project", "bench", "--role", "admin", "--token"]
            printed = subprocess.check_output(adding, env=os.environ | embedded(folder), cwd=ROOT, text=True)
            tokens.append(printed.split()[-1])
        with serving(**embedded(folder)) as server:
            server.token, *server.reviewers = tokens
            yield server
