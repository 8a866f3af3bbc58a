"""An empty embedded server, from its command to ready, and its memory when idle: `python benchmarks/startup.py`."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

from servers import ROOT, Server, free_port

PEER = "Arize Phoenix 20.26 took about 20 s and 445 MB on a two-core machine."


def is_ready(server: Server) -> bool:
    with suppress(OSError):
        return bool(server.send("/healthz"))
    return False


def start(name: str, folder: str) -> None:
    port, began = free_port(), time.perf_counter()
    env = os.environ | {"GOLDEN_DATA_DIR": folder, "DATABASE_URL": "", "REDIS_URL": ""}
    command = [sys.executable, "-m", "goldenapp", "serve", "--port", str(port)]
    with subprocess.Popen(command, env=env, cwd=ROOT, stdout=subprocess.DEVNULL) as process:
        server = Server(f"http://127.0.0.1:{port}", "", process.pid)
        while process.poll() is None and not is_ready(server):
            time.sleep(0.05)
        seconds = time.perf_counter() - began
        server.send("/sign-in/")
        time.sleep(4)
        print(f"{name}: ready in {seconds:.1f} s, then {server.peak_megabytes()} MB (targets: 5 s, 150 MB)")
        process.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data:
        start("first start, with its migrations", data)
        start("second start", data)
    print(PEER)
