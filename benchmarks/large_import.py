"""The server's memory while it imports a large JSONL file: `python benchmarks/large_import.py [MEGABYTES]`.

The file is the retail conversations over and over, each with an id of its own, sent to `POST /imports`.
"""

import json
import sys
import time
from collections.abc import Iterator

from servers import CONVERSATIONS, empty_server


def lines(size: int) -> Iterator[bytes]:
    sessions = [json.dumps({"messages": json.loads(line)["messages"]}) for line in CONVERSATIONS.open()]
    number = 0
    while size > 0:
        line = f'{{"id": "s{number}", {sessions[number % len(sessions)][1:]}\n'.encode()
        number, size = number + 1, size - len(line)
        yield line


if __name__ == "__main__":
    megabytes = int(sys.argv[1]) if sys.argv[1:] else 500
    with empty_server() as server:
        print(f"idle: peak {server.peak_megabytes()} MB")
        began, cpu, shown = time.perf_counter(), server.cpu_seconds(), 0.0
        state = server.api("/imports", lines(megabytes * 2**20))
        print(f"received in {time.perf_counter() - began:.0f} s: peak {server.peak_megabytes()} MB")
        while state["status"] in ("queued", "running"):
            time.sleep(1)
            if (state := server.api(f"/imports/{state['id']}"))["progress"] >= shown + 0.1:
                shown = state["progress"]
                print(f"{shown:.0%} read: peak {server.peak_megabytes()} MB", flush=True)
        print(
            f"{state['status']}: {state['created']:,} sessions, {megabytes} MB, {time.perf_counter() - began:.0f} s "
            f"({server.cpu_seconds() - cpu:.0f} s of CPU); peak {server.peak_megabytes()} MB"
        )
