"""Empty servers, from their command to ready, and their memory: `python benchmarks/startup.py [PEERS_PYTHON]`.

PEERS_PYTHON has Arize Phoenix; see peers.txt.
"""

import sys
import tempfile
import time
from contextlib import AbstractContextManager

from servers import Server, embedded, phoenix, serving


def start(name: str, starting: AbstractContextManager[Server], page: str) -> None:
    began = time.perf_counter()
    with starting as server:
        seconds = time.perf_counter() - began
        server.send(page)
        time.sleep(4)
        print(f"{name}: ready in {seconds:.1f} s, then {server.peak_megabytes()} MB")


if __name__ == "__main__":
    print("Golden's targets: 5 s and 150 MB, and 15 s for the demo.")
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        for which in ("first start", "second start"):
            start(f"Golden, {which}", serving(**embedded(ours)), "/sign-in/")
            for peers_python in sys.argv[1:2]:
                start(f"Phoenix, {which}", phoenix(peers_python, theirs), "/")
    with tempfile.TemporaryDirectory() as demo:
        start("Golden's demo, first start", serving("--demo", **embedded(demo)), "/sign-in/")
