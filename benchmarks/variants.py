"""`goldenapp run` on 200 cases and their 800 variants, against a 100 ms agent: `python benchmarks/variants.py`.

The agent is an HTTP server in this process. Beside it, a bare aiohttp loop makes as many calls and grades nothing.
"""

import asyncio
import json
import resource
import sys
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL

import aiohttp
from aiohttp import web

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from triage.core.case import Case  # noqa: E402
from triage.formats.folders import write_files  # noqa: E402
from triage.formats.releases import Contents, Entry, release_files  # noqa: E402

CASES, VARIANTS_EACH, AGENT_SECONDS = 200, 4, 0.1
#: Trials of each case, and how many go at once. The first are the defaults.
SETTINGS = ((3, 16), (3, 64))


def a_case(number: int) -> Case:
    order = str(1000 + number)
    return Case.from_json(
        {
            "id": f"order-{order}",
            "input": f"Where is order {order}?",
            "expect": {
                "tool_calls": [{"tool": "lookup_order", "args": {"order_id": order}}],
                "tools_not_called": ["refund"],
                "final_contains": [order],
            },
            "variants": {
                "prefixes": ["Hello.", "Quick question:"],
                "swaps": [{"from": order, "to": str(start + number)} for start in (5000, 7000)],
            },
        }
    )


async def agent(request: web.BaseRequest) -> web.Response:
    order = (await request.json())["input"].split()[-1].rstrip("?")
    await asyncio.sleep(AGENT_SECONDS)
    step = {"tool": "lookup_order", "args": {"order_id": order}, "result": {"eta": "Friday"}}
    return web.json_response({"steps": [step], "final": f"Order {order} arrives on Friday."})


async def bare_loop(url: str, calls: int, lanes: int) -> float:
    began, remaining = time.perf_counter(), iter(range(calls))

    async def lane(session: aiohttp.ClientSession) -> None:
        for _ in remaining:
            async with session.post(url, json={"input": "Where is order 7?"}) as response:
                await response.read()

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(lane(session) for _ in range(lanes)))
    return time.perf_counter() - began


async def golden_run(folder: Path, url: str, trials: int, lanes: int) -> str:
    options = ("--agent", url, "--trials", trials, "--concurrency", lanes, "--report", folder / "report.json")
    began, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = (sys.executable, "-m", "goldenapp", "run", folder, *options)
    process = await asyncio.create_subprocess_exec(*map(str, command), cwd=ROOT, stdout=DEVNULL, stderr=DEVNULL)
    code = await process.wait()
    seconds, cpu = time.perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu
    assert (code, len(json.loads((folder / "report.json").read_text())["cases"])) == (0, CASES * (1 + VARIANTS_EACH))
    return f"{seconds:.1f} s ({cpu:.1f} s of CPU)"


async def main(folder: Path) -> None:
    entries = [Entry(a_case(number), {}) for number in range(CASES)]
    write_files(folder, release_files("v1", Contents("shop", {}, entries, [], {})))
    runner = web.ServerRunner(web.Server(agent, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    url = f"http://127.0.0.1:{runner.addresses[0][1]}/"
    for trials, lanes in SETTINGS:
        ours = await golden_run(folder, url, trials, lanes)
        bare = await bare_loop(url, CASES * (1 + VARIANTS_EACH) * trials, lanes)
        print(f"--trials {trials} --concurrency {lanes}: {ours}; a bare loop {bare:.1f} s", flush=True)
    await runner.cleanup()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
