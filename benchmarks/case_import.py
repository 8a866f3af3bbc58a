"""Importing, releasing and starting a run of many cases on SQLite: `python benchmarks/case_import.py [CASES]`.

Each goes through the API of a one-process server, while another process writes to its database ten times a second.
The exit status is 1 if the import takes 15 s of CPU for each 10,000 cases, or one of those writes is refused.
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import Any

from servers import GOLDENAPP, ROOT, Server, embedded, serving

MOST_CPU_SECONDS_A_CASE = 15 / 10_000
#: Puts every draft in force, which through reviews would take longer than all that is measured.
APPROVE = """
from django.db.models import F
from django.utils import timezone
from triage.models.cases import Case, Version
from triage.models.people import User
from triage.models.reviews import Proposal, Review
author, *reviewers = User.objects.order_by("id")
now, cases = timezone.now(), Case.objects.all()
Version.objects.update(state="approved", approved_at=now)
cases.update(state="approved", in_force=F("latest"))
team_size = author.memberships.get().project.team_size
accepted = {"kind": "version", "status": "accepted", "accepted_at": now, "accepted_under": team_size}
proposals = Proposal.objects.bulk_create(
    Proposal(case_id=case, version_id=version, proposed_by=author, **accepted)
    for case, version in cases.values_list("id", "latest")
)
Review.objects.bulk_create(Review(proposal=p, reviewer=one, verdict="approve") for p in proposals for one in reviewers)
"""


def case(number: int, severity: str) -> dict[str, Any]:
    order = {"order_id": f"W{number:07}"}
    return {
        "id": f"late-refund-{number}",
        "title": f"No refund for order {number}, which is past its window",
        "severity": severity,
        "tags": ["refunds", f"shop-{number % 20}"],
        "input": f"I would like my money back for order W{number:07}. The lamp arrived in March and never worked.",
        "fixtures": [
            {"tool": "lookup_order", "result": order | {"days_old": 31 + number % 300, "items": ["lamp", "bulb"]}},
            {"tool": "issue_refund", "result": "done"},
        ],
        "expect": {"tool_calls": [{"tool": "lookup_order", "args": order}], "tools_not_called": ["issue_refund"]},
    }


def cases_file(count: int, severity: str = "medium") -> bytes:
    return "".join(json.dumps(case(number, severity)) + "\n" for number in range(count)).encode()


def longest_wait(folder: str, stop: threading.Event) -> float:
    """It asks for the write lock as the server does, but from here, so that its CPU is not counted."""
    longest = 0.0
    with closing(sqlite3.connect(f"{folder}/golden.sqlite3", timeout=30, isolation_level=None)) as database:
        while not stop.wait(0.1):
            began = time.perf_counter()
            database.execute("BEGIN IMMEDIATE")
            longest = max(longest, time.perf_counter() - began)
            database.execute("UPDATE triage_project SET name = name")
            database.execute("COMMIT")
    return longest


def measured(server: Server, folder: str, name: str, work: Callable[[], Any]) -> tuple[Any, float]:
    """The answer, and the server's seconds of CPU."""
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        waits = pool.submit(longest_wait, folder, stop)
        began, cpu = time.perf_counter(), server.cpu_seconds()
        try:
            answer = work()
        finally:
            stop.set()
        seconds, cpu = time.perf_counter() - began, server.cpu_seconds() - cpu
    print(
        f"{name}: {seconds:.1f} s, {cpu:.1f} s of CPU; another writer waited {waits.result():.2f} s at most", flush=True
    )
    return answer, cpu


def main(count: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        settings = embedded(folder)
        run = partial(subprocess.check_output, env=os.environ | settings, cwd=ROOT, text=True)
        adding = ["--project", "bench", "--role", "admin", "--token"]
        tokens = [run([*GOLDENAPP, "adduser", f"bench{number}", *adding]).split()[-1] for number in range(3)]
        with serving(**settings) as server:
            server.token = tokens[0]
            measure = partial(measured, server, folder)

            def posting(path: str, body: Any) -> Callable[[], Any]:
                return partial(server.api, path, body if isinstance(body, bytes) else json.dumps(body).encode())

            report, cpu = measure(f"Importing {count:,} cases", posting("/case-imports", cases_file(count)))
            assert report["created"] == count, report["rejected"][:3]
            changed = posting("/case-imports", cases_file(count, "high"))
            assert measure("Importing them again, all changed", changed)[0]["updated"] == count

            keys = [f"late-refund-{number}" for number in range(min(count, 1000))]
            tagging = posting("/bulk/tag", {"cases": keys, "add": ["checked"]})
            assert measure(f"Tagging {len(keys):,}", tagging)[0]["done"] == keys

            run([sys.executable, "manage.py", "shell", "-c", APPROVE])
            assert measure("Making a release", posting("/releases", {}))[0]["cases"] == count

            posting("/agents", {"name": "nobody", "url": "http://127.0.0.1:1"})()
            starting = posting("/runs", {"agent": "nobody", "release": "v1", "trials": 1})
            started, _ = measure("Starting a run of it", starting)
            assert started["trials_planned"] == count
            posting(f"/runs/{started['id']}/cancel", {})()
    return cpu < MOST_CPU_SECONDS_A_CASE * count


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 10_000))
