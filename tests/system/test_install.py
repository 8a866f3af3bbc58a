"""The package, installed outside the checkout."""

import shutil
import subprocess
import sys
import urllib.request

import pytest

from tests.support.processes import environment, free_port, running, wait_for
from tests.support.shared import ROOT

pytestmark = pytest.mark.standalone

PIP = [sys.executable, "-m", "pip", "--quiet"]
ALONE = ["--no-deps", "--no-build-isolation"]
SERVED = {"/": b"Try the demo", "/static/app.css": b".verdict", "/static/django_htmx/htmx-2.min.js": b"htmx"}


def from_a_wheel(folder):
    subprocess.run([*PIP, "wheel", *ALONE, "--wheel-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def from_a_git_url(folder):
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests"))
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
        subprocess.run([*git, *command], cwd=folder, check=True)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [from_a_wheel, from_a_git_url])
def test_the_installed_demo_serves_its_pages_and_static_files(tmp_path, source):
    target, port, log = tmp_path / "installed", free_port(), tmp_path / "log"
    subprocess.run([*PIP, "install", *ALONE, "--target", target, source(tmp_path / "source")], check=True)
    env = environment(PYTHONPATH=str(target), GOLDEN_DATA_DIR=str(tmp_path / "data"), DATABASE_URL="", REDIS_URL="")
    command = [target / "bin/goldenapp", "serve", "--demo", "--port", str(port)]
    with log.open("w") as output, running(command, env, cwd=tmp_path, stdout=output, stderr=output) as server:
        wait_for(lambda: "Golden is at" in log.read_text() or server.poll() is not None)
        assert server.poll() is None, log.read_text()
        for path, holds in SERVED.items():
            with urllib.request.urlopen(f"http://127.0.0.1:{port}{path}") as response:
                assert holds in response.read()
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/healthz") as response:
            assert b'"beat": "ok"' in response.read()
        server.terminate()
        assert server.wait(30) == 0
    assert (target / "goldenapp/templates/base.html").is_file()
