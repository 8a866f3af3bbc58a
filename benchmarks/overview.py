"""How long the overview takes on a large project, beside measuring the set on every request.

    python benchmarks/overview.py

It fills a scratch SQLite database with 100,000 sessions, 5,000 cases and the results of 1,005,000 trials.
Trials' transcripts are left out: neither the overview nor the measuring reads that table.
"""

import os
import random
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

import django

SESSIONS, CASES, RUNS, TRIALS = 100_000, 5_000, 67, 3


def copy(row: Any, times: int, **columns: str) -> None:
    """Insert a row again for each n from 2 to `times`, with these columns as SQL in n."""
    from django.db import connection

    names = [field.column for field in row._meta.concrete_fields if not field.primary_key]
    table, values = row._meta.db_table, ", ".join(columns.get(name, f'"{name}"') for name in names)
    numbers = f"WITH RECURSIVE numbers(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < {times})"
    quoted = ", ".join(f'"{name}"' for name in names)
    connection.cursor().execute(
        f"{numbers} INSERT INTO {table} ({quoted}) SELECT {values} FROM numbers, {table} WHERE id = {row.pk}"
    )


def fill(member: Any) -> None:
    """Every card is stale, and every case has the same checks, which is the worst for near-duplicates."""
    from django.db.models import F
    from django.utils import timezone

    from triage.core.values import dumps
    from triage.models.cases import Version

    project, dice = member.project, random.Random(1)
    call = {"tool": "lookup", "args": {}, "result": {"age": 9, "note": "x" * 1000}, "failed": False}
    body = {"messages": [{"role": "assistant", "content": None, "calls": [call]}]}
    copy(project.sessions.create(key="1", call_count=1, body=body), SESSIONS, key="n")

    case = project.cases.create(key="1", state="approved")
    copy(case, CASES, key="n")
    words = ["".join(dice.choices("abcdefghijklmnopqrstuvwxyz", k=5)) for _ in range(300)]
    spec = {"fixtures": [{"tool": "lookup", "result": call["result"]}], "expect": {"tool_calls": ["lookup"]}}
    same = {"number": 1, "last_editor": member.user, "approved_at": timezone.now() - timedelta(99)}
    bodies = (dumps(spec | {"input": " ".join(dice.sample(words, 14))}) for _ in range(CASES))
    Version.objects.bulk_create(Version(pk=n, case_id=n, body=text, **same) for n, text in enumerate(bodies, 1))
    project.cases.update(latest=F("id"), in_force=F("id"))

    agent = project.agents.create(name="bot", is_current=True)
    done = {"on_current_agent": True, "whole_set": True, "status": "finished", "trials_done": CASES * TRIALS}
    run = project.runs.create(agent=agent, trials_planned=0, gate="green", decision={"score": 1}, **done)
    copy(run, RUNS, agent_label="n / 5")
    verdicts = dict.fromkeys(range(TRIALS), "pass")
    result = run.results.create(
        case=case, version_id=1, key="1", trials_planned=3, verdict="pass", trial_verdicts=verdicts
    )
    nth = f"(n - 1) % {CASES} + 1"
    copy(result, RUNS * CASES, run_id=f"(n - 1) / {CASES} + 1", case_id=nth, version_id=nth, key=nth)


def report(name: str, work: Callable[[], Any], times: int) -> None:
    taken = []
    for _ in range(times):
        wall, cpu = time.perf_counter(), time.process_time()
        assert getattr(work(), "status_code", 200) == 200
        taken.append((time.perf_counter() - wall, time.process_time() - cpu))
    wall, cpu = (1000 * statistics.median(column) for column in zip(*taken, strict=True))
    print(f"{name:<28}{wall:>8.0f} ms{cpu:>8.0f} ms of CPU", flush=True)


def main() -> None:
    from django.core.management import call_command
    from django.db import transaction
    from django.test import Client

    from triage.actions.people import enrol
    from triage.actions.set_health import queue_measurement
    from triage.jobs.tasks import work
    from triage.models.jobs import Job
    from triage.models.people import Role

    call_command("migrate", verbosity=0)
    member = enrol(username="bench", slug="bench", role=Role.ADMIN)
    with transaction.atomic():
        fill(member)
    queue_measurement(member.project)
    report("measuring the set", lambda: work(Job.objects.get().pk), 1)
    client = Client(headers={"Host": "localhost"})
    client.force_login(member.user)
    report("overview", lambda: client.get("/p/bench/"), 11)
    report("a page of the review", lambda: client.get("/p/bench/set-health/review/"), 5)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{member.project.concerns.count():,} items to review; peak memory {peak} MB")


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"GOLDEN_DATA_DIR": folder, "DATABASE_URL": "", "REDIS_URL": ""}
        os.environ["DJANGO_SETTINGS_MODULE"] = "goldenapp.settings"
        django.setup()
        main()
