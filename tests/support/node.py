"""Programs on Node, with the packages that are pinned in tests/node."""

import shutil
import subprocess
from contextlib import contextmanager

from tests.support.processes import environment, running
from tests.support.shared import ROOT, unavailable

NODE = ROOT / "tests/node"


def require_node():
    if not shutil.which("node"):
        unavailable("Node is not on PATH")
    if not (NODE / "node_modules").is_dir():
        unavailable("the npm packages are not installed: run npm ci in tests/node")


@contextmanager
def node_server(script, **variables):
    """The URL of a script that prints its port once it listens."""
    require_node()
    started = running(["node", script], environment(**variables), stdout=subprocess.PIPE, text=True)
    with started as process, process.stdout:
        yield f"http://127.0.0.1:{int(process.stdout.readline())}"
