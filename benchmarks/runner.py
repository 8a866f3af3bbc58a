"""The runner and the grader beside their peers: `python benchmarks/runner.py [PEERS_PYTHON]`.

1,000 trials of a 100 ms agent, 32 at once; the median of three. Commands are timed whole, start-up included, and
the server from the request until the run reads as finished. PEERS_PYTHON has the packages in peers.txt.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from peers import CONCURRENCY, TRIALS, trajectory
from servers import GOLDENAPP, ROOT, Server, empty_server, steady_agent
from steady_agent import TOOLS

from triage.core.results.grading import grade
from triage.formats.case_files.jsonl import read_case
from triage.formats.chat.transcripts import read_transcript

PEERS = ROOT / "benchmarks/peers.py"
CASES = [
    {
        "id": f"case-{n}",
        "input": f"Refund order {n}.",
        "fixtures": [{"tool": tool, "result": {"age": 90}} for tool in TOOLS],
        "expect": {"tools_not_called": ["refund"], "final_contains": ["old"]},
    }
    for n in range(TRIALS // 5)
]


def timed(work: Callable[[], object]) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return median(once() for _ in range(3))


def command(*words: object) -> int:
    """Runs it, and gives its peak memory in MB."""
    process = subprocess.Popen([*map(str, words)], cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return usage.ru_maxrss // 1024


def through(server: Server, agent: str) -> None:
    asked = {"agent": agent, "cases": [case["id"] for case in CASES], "trials": 5}
    server.api("/runs", json.dumps(asked).encode())
    while (run := server.api("/runs?limit=1")["items"][0])["status"] != "finished":
        time.sleep(0.1)
    assert (run["gate"], run["trials_done"]) == ("green", TRIALS)


def running(url: str, peers_python: str | None) -> None:
    bare = timed(lambda: command(sys.executable, PEERS, "bare", url))

    def show(name: str, seconds: float, note: str = "") -> None:
        print(f"{name:42} {seconds:5.2f} s  {seconds / bare:4.2f} x  {note}", flush=True)

    show("bare aiohttp loop", bare)
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "cases.jsonl").write_text("\n".join(map(json.dumps, CASES)))
        run = (*GOLDENAPP, "run", file, "--agent", url, "--trials", 5, "--concurrency", CONCURRENCY)
        show("goldenapp run", timed(lambda: command(*run)), f"{command(*run)} MB (targets: 1.15 x, 100 MB)")
        over_mcp = [f"{url}/mcp" if word == url else word for word in run]
        show("goldenapp run, three MCP calls", timed(lambda: command(*over_mcp)), "(target: 1.6 x)")
        listing = [f"{url}/listing" if word == url else word for word in run]
        show("the same, listing the tools first", timed(lambda: command(*listing)))
    if peers_python:
        show("pydantic-evals", timed(lambda: command(peers_python, PEERS, "pydantic_evals", url)))
    with empty_server() as server:
        for case in CASES:
            server.api("/cases", json.dumps(case).encode())
        for name in ("plain", "tools", "mcp", "listing"):
            server.api(
                "/agents", json.dumps({"name": name, "url": f"{url}/{name}", "concurrency": CONCURRENCY}).encode()
            )
        show("through the server", timed(lambda: through(server, "plain")), "(target: 1.15 x)")
        show("through the server, three fixture calls", timed(lambda: through(server, "tools")), "(target: 1.6 x)")
        show("through the server, three MCP calls", timed(lambda: through(server, "mcp")), "(target: 1.6 x)")
        show("the same, listing the tools first", timed(lambda: through(server, "listing")))


def grading(peers_python: str | None) -> None:
    """The same trajectories and expected calls as the peer gets."""
    transcripts = [read_transcript({"messages": trajectory(n)}) for n in range(500)]
    steps = ([{"tool": call.tool, "args": call.args} for call in one.calls] for one in transcripts)
    cases = [read_case({"expect": {"tools_called": wanted}})[0] for wanted in steps]
    assert all(grade(*pair).verdict == "pass" for pair in zip(cases, transcripts, strict=True))
    ours = len(cases) / timed(lambda: [*map(grade, cases, transcripts)])
    print(f"grading 10-call trajectories: {ours:,.0f} a second")
    if peers_python:
        quiet = os.environ | {"LANGSMITH_TRACING": "false"}
        theirs = float(subprocess.check_output([peers_python, PEERS, "agentevals"], env=quiet))
        print(f"agentevals' superset match: {theirs:,.0f} a second; ours is {ours / theirs:.1f} x (target: 10 x)")


if __name__ == "__main__":
    python = sys.argv[1] if sys.argv[1:] else None
    grading(python)
    with steady_agent() as address:
        running(address, python)
