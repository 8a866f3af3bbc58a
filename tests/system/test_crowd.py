"""Twenty people at work during a run and an import."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.support.agents import careful
from tests.support.people import a_case
from tests.support.processes import wait_for

PEOPLE = 20
ENROL = f"""
from goldenapp.cli.startup import start_django
start_django()
from tests.support.people import Person
print(*(Person(f"person-{{n}}", "admin").token for n in range({PEOPLE})))
"""


def test_nobody_gets_an_error(site, serve_agent):
    tokens = subprocess.check_output([sys.executable, "-c", ENROL], env=site.start().env, text=True).split()
    first = tokens[0]
    site.api(first, "POST", "/cases", a_case())
    site.api(first, "POST", "/agents", {"name": "agent", "url": serve_agent(careful), "concurrency": 1})
    sessions = "\n".join(json.dumps({"id": f"s{n}", "final": f"Order {n} is on its way."}) for n in range(5000))
    import_id = site.api(first, "POST", "/imports", sessions.encode())["id"]
    run_ids = [
        site.api(first, "POST", "/runs", {"agent": "agent", "cases": ["refund-late"], "trials": 100})["id"]
        for _ in range(2)
    ]

    def work(number):
        me, colleagues = tokens[number], (tokens[(number + 1) % PEOPLE], tokens[(number + 2) % PEOPLE])
        site.api(me, "POST", "/cases", a_case(f"case-{number}"))
        site.api(me, "POST", f"/sessions/s{number}/flags", {"reason": "other"})
        site.api(me, "POST", f"/cases/case-{number}/submit")
        site.api(me, "POST", "/cases/refund-late/comments", {"text": "Seen."})
        for colleague in colleagues:
            site.api(colleague, "POST", f"/cases/case-{number}/reviews", {"version": 1, "verdict": "approve"})
        return [site.api(me, "GET", path) for path in ("/sessions", "/cases", "/runs")] and site.api(
            me, "POST", "/releases"
        )

    with ThreadPoolExecutor(PEOPLE) as people:
        assert max(release["cases"] for release in people.map(work, range(PEOPLE))) == PEOPLE
    assert wait_for(lambda: site.api(first, "GET", f"/imports/{import_id}")["created"] == 5000)
    assert [wait_for(lambda n=n: site.api(first, "GET", f"/runs/{n}").get("gate")) for n in run_ids] == ["green"] * 2
    assert "Traceback" not in site.log.read_text()
