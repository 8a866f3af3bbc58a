"""`goldenapp run` on 200 cases and their 800 variants, against a 100 ms agent: `python benchmarks/variants.py`.

Beside it, a bare aiohttp loop makes as many calls and grades nothing. Each figure is the median of three.
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from servers import GOLDENAPP, steady_agent

from runner import PEERS, command, timed
from triage.core.cases.case import CaseSpec
from triage.formats.release_files.contents import Contents, ReleasedCase, release_files
from triage.formats.release_files.golden_folder import write_files

CASES, VARIANTS_EACH, TRIALS = 200, 4, 3


def a_case(number: int) -> CaseSpec:
    order = str(1000 + number)
    return CaseSpec.from_json(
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


def main(folder: Path, url: str) -> None:
    entries, report = [ReleasedCase(a_case(number), {}) for number in range(CASES)], folder / "report.json"
    write_files(folder, release_files("v1", Contents("shop", {}, entries, [], {})))
    played = CASES * (1 + VARIANTS_EACH)
    for lanes in (16, 64):
        options = ("--agent", f"{url}/order", "--trials", TRIALS, "--concurrency", lanes, "--report", report)
        ours = timed(partial(command, *GOLDENAPP, "run", folder, *options))
        assert len(json.loads(report.read_text())["cases"]) == played
        bare = timed(partial(command, sys.executable, PEERS, "bare", url, played * TRIALS, lanes))
        print(f"--concurrency {lanes}: {ours:.1f} s; a bare loop {bare:.1f} s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, steady_agent() as address:
        main(Path(scratch), address)
