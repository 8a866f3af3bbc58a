"""An empty embedded server, from its command to ready, and its memory when idle: `python benchmarks/startup.py`."""

import tempfile
import time

from servers import embedded, serving

PEER = "Arize Phoenix 20.26 took about 20 s and 445 MB on a two-core machine."


def start(name: str, folder: str) -> None:
    began = time.perf_counter()
    with serving(**embedded(folder)) as server:
        seconds = time.perf_counter() - began
        server.send("/sign-in/")
        time.sleep(4)
        print(f"{name}: ready in {seconds:.1f} s, then {server.peak_megabytes()} MB (targets: 5 s, 150 MB)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data:
        start("first start, with its migrations", data)
        start("second start", data)
    print(PEER)
