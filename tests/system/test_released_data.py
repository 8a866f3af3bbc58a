"""A data folder that release 0.1.0 made opens whole. See tests/data/released."""

import json
import shutil
import sys

import pytest

from tests.support.processes import running, wait_for
from tests.support.shared import ROOT

pytestmark = pytest.mark.standalone

#: The first ends on a date. The second took in every agent's runs, and is now the current agent's alone.
WORKED_OUT = {"known_failing", "recent_results"}


def lost(old, new, at):
    """Where the new answer no longer says what the old one did. It may have more fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        keys = old.keys() - WORKED_OUT
        return [place for key in keys for place in lost(old[key], new.get(key, "missing"), f"{at}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [place for n, pair in enumerate(zip(old, new, strict=True)) for place in lost(*pair, f"{at}[{n}]")]
    return [] if old == new else [f"{at}: {old!r} is now {new!r}"]


def test_the_first_demo_keeps_its_release_bytes_and_history_and_still_runs(site, tmp_path):
    shutil.unpack_archive(ROOT / "tests/data/released/demo-0.1.0.zip", tmp_path)
    answers = json.loads((tmp_path / "answers.json").read_text())
    assert answers["/releases/v2"]["files"] and answers["/runs"]["count"] == 7
    site.env |= {"DATABASE_URL": "", "REDIS_URL": ""}
    reader, engineer = site.token("reader", "viewer", slug="demo"), site.token("engineer", "admin", slug="demo")

    def get(path):
        return site.api(reader, "GET", path, slug="demo")

    # The web server alone: beat would start the schedule's overdue run, and add to the history.
    web = [sys.executable, "-m", "waitress", f"--listen=127.0.0.1:{site.port}", "goldenapp.wsgi:application"]
    with running(web, site.env) as site.server:
        wait_for(site.is_up)
        assert not [place for path, old in answers.items() for place in lost(old, get(path), path)]

    site.start("--demo")
    for agent, gate in ("Scripted support", "red"), ("Scripted support, fixed", "green"):
        run = site.api(engineer, "POST", "/runs", {"agent": agent, "release": "v2", "trials": 1}, slug="demo")
        assert wait_for(lambda run=run: get(f"/runs/{run['id']}").get("gate")) == gate
