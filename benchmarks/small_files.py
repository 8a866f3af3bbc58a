"""Seconds and peak memory for inputs that are small but costly: `python benchmarks/small_files.py [WORD]`.

Each goes to a server of its own, so that the peak is its own. With a word, only inputs named with it are sent.
The exit status is 1 if any takes 2 seconds or 500 MB, or is answered with a server error.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.error
from collections.abc import Callable
from functools import partial

from servers import GOLDENAPP, ROOT, Server, embedded, serving

sys.path.insert(0, str(ROOT))
from tests.support import costly

API = "/api/v1/projects/bench"
MOST_SECONDS, MOST_MEGABYTES = 2, 500
#: Stores cases, and prints a browser's cookie.
PREPARE = """
import json, sys
from django.test import Client
from triage.actions.cases import create_case
from triage.core.cases.case import CaseSpec
from triage.models.people import Member
member = Member.objects.get()
for case in json.load(sys.stdin):
    create_case(by=member, spec=CaseSpec.from_json(case))
browser = Client()
browser.force_login(member.user)
print(browser.cookies.output(attrs=[], header="").strip())
"""
WARM_UP = {"id": "small", "input": "Hi", "expect": {"tool_calls": ["find"]}}

POSTED: dict[str, tuple[str, Callable[[], bytes]]] = {
    "6 KB of nested YAML": ("/case-imports", costly.nested_yaml),
    "a workbook with empty cells in column XFD": ("/case-imports", costly.wide_workbook),
    "a gzipped session of 60 MB of {}, on one line": ("/sessions", costly.empty_objects),
    "the same, indented": ("/sessions", partial(costly.empty_objects, "\n ")),
    "a new case of 500 steps in any_order": ("/cases", lambda: json.dumps(costly.many_steps(500)).encode()),
}
EDITED: dict[str, Callable[[], dict[str, object]]] = {
    "editor: a case nested 30 deep": partial(costly.deep_case, 30),
    "editor: a case nested 90 deep": partial(costly.deep_case, 90),
    "editor: a tool result of 5 MB of records": costly.large_records,
    "editor: a tool result of 5 MB of text": costly.large_text,
    "editor: 50 steps in any_order": partial(costly.many_steps, 50),
    "editor: 200 steps in any_order": partial(costly.many_steps, 200),
}


def status_of(server: Server, path: str, body: bytes | None, headers: dict[str, str]) -> int:
    try:
        server.send(path, body, headers)
    except urllib.error.HTTPError as error:
        return error.code
    return 200


def measure(name: str, path: str, body: bytes | None, stored: list[dict[str, object]]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.check_output, env=os.environ | embedded(folder), cwd=ROOT, text=True)
        token = run([*GOLDENAPP, "adduser", "bench", "--project", "bench", "--role", "admin", "--token"]).split()[-1]
        printed = run([sys.executable, "manage.py", "shell", "-c", PREPARE], input=json.dumps([WARM_UP, *stored]))
        headers = {"Cookie": printed.splitlines()[-1]}
        with serving(**embedded(folder)) as server:
            server.token = token
            server.send("/p/bench/case/small/edit/", None, headers)
            began, cpu = time.perf_counter(), server.cpu_seconds()
            status = status_of(server, path, body, headers)
            seconds, cpu, peak = time.perf_counter() - began, server.cpu_seconds() - cpu, server.peak_megabytes()
    print(f"{name}: {status} in {seconds:.2f} s ({cpu:.2f} s of CPU), peak {peak} MB", flush=True)
    return status < 500 and seconds < MOST_SECONDS and peak < MOST_MEGABYTES


if __name__ == "__main__":
    word = sys.argv[1] if sys.argv[1:] else ""
    within = [measure(name, API + path, make(), []) for name, (path, make) in POSTED.items() if word in name]
    within += [measure(name, "/p/bench/case/a/edit/", None, [make()]) for name, make in EDITED.items() if word in name]
    sys.exit(not all(within))
