"""The plugin, in real pytest sessions."""

import subprocess
import sys

import pytest
from junitparser import JUnitXml

from tests.support.docs import commands
from tests.support.folders import a_repo, known, myapp
from tests.support.people import a_case
from tests.support.processes import environment

pytestmark = pytest.mark.standalone

GOLDEN = ("--golden", "tests/golden", "--golden-agent", "agent:answer")
PREFIXED = {"variants": {"prefixes": ["Hello."]}}


@pytest.fixture
def run_pytest(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "pytest", "-p", "goldenapp.pytest_plugin", "--strict-markers", *arguments]
        env = environment(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", PYTEST_ADDOPTS="")
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_each_case_is_a_test_with_a_readable_failure(tmp_path, run_pytest):
    cases = [
        a_case("good", tags=["skip"]),
        a_case("bad"),
        a_case("bad-known", known_failing=known(), **PREFIXED),
        a_case("bad-low", severity="low"),
        a_case("bad-expired", known_failing=known(-1)),
        a_case("mended", known_failing=known()),
    ]
    a_repo(tmp_path, cases, drafts=[a_case("crash-draft")])
    done = run_pytest(*GOLDEN, "-v", "--junitxml=out.xml", "-o", "xfail_strict=true")
    assert done.returncode == 1, done.stdout + done.stderr
    assert "3 failed, 1 passed, 3 xfailed, 1 xpassed" in done.stdout
    for text in ("tests/golden::good PASSED", "Forbidden call", "crash-draft: could not run", "Gate: red"):
        assert text in done.stdout
    assert "An outage would also pass: good, mended." in done.stdout
    assert "Traceback" not in done.stdout
    assert {case["id"] for case in cases} < {
        test.name for suite in JUnitXml.fromfile(tmp_path / "out.xml") for test in suite
    }


def test_xdist_and_coverage_work_and_the_gate_still_counts_the_score(tmp_path, run_pytest):
    a_repo(tmp_path, [a_case("good"), a_case("bad-low", severity="low")], drafts=[a_case("new", severity="critical")])
    plugins = ("-p", "xdist.plugin", "-p", "pytest_cov.plugin", "-n", "2", "--cov=agent", "--cov-report=term-missing")
    done = run_pytest(*GOLDEN, *plugins, "--golden-min-score", "0.8")
    assert "2 passed, 1 xfailed" in done.stdout, done.stdout + done.stderr
    assert (done.returncode, "The score, 0.667, is under" in done.stdout) == (1, True)
    assert next(line for line in done.stdout.splitlines() if line.startswith("agent.py")).split()[1:3] == ["5", "1"]


def test_markers_select_and_cases_that_do_not_block_leave_the_session_green(tmp_path, run_pytest):
    chosen = [a_case("good", severity="critical"), a_case("bad-low", severity="low", tags=["late orders"], **PREFIXED)]
    a_repo(tmp_path, [*chosen, a_case("bad")])
    done = run_pytest(*GOLDEN, "-m", "critical or tag_late_orders")
    assert (done.returncode, "1 passed, 1 deselected, 2 xfailed" in done.stdout) == (0, True), done.stdout


def test_a_session_of_known_failures_alone_is_not_green(tmp_path, run_pytest):
    a_repo(tmp_path, [a_case("bad", known_failing=known())], drafts=[a_case("new")])
    done = run_pytest(*GOLDEN)
    assert (done.returncode, "Gate: undecided" in done.stdout) == (1, True)


def test_a_skipped_case_is_not_green(tmp_path, run_pytest):
    a_repo(tmp_path, [a_case("good"), a_case("bad")])
    (tmp_path / "conftest.py").write_text("def pytest_collection_modifyitems(items):\n    items[0].add_marker('skip')")
    done = run_pytest(*GOLDEN)
    assert (done.returncode, "could not be run: bad" in done.stdout) == (1, True)


def test_selecting_no_case_is_an_error_though_other_tests_pass(tmp_path, run_pytest):
    a_repo(tmp_path, [a_case("good")])
    (tmp_path / "test_own.py").write_text("def test_own(): pass")
    done = run_pytest(*GOLDEN, "-k", "test_own")
    assert (done.returncode, "1 passed" in done.stdout, "No case of tests/golden" in done.stdout) == (5, True, True)


def test_edited_gold_and_an_agent_with_no_folder_are_usage_errors(tmp_path, run_pytest):
    gold = a_repo(tmp_path, [a_case("bad")]) / "v1.jsonl"
    gold.write_text(gold.read_text().replace("medium", "low"))
    edited, aimless = run_pytest(*GOLDEN), run_pytest(*GOLDEN[2:])
    assert (edited.returncode, "differs from its manifest" in edited.stderr) == (4, True)
    assert (aimless.returncode, "--golden tests/golden" in aimless.stderr) == (4, True)


def test_an_async_agent_keeps_one_event_loop_for_the_session(tmp_path, run_pytest):
    a_repo(tmp_path, [a_case("one"), a_case("two")])
    (tmp_path / "agent.py").write_text(
        "import asyncio\nloops = set()\nasync def answer(text):\n"
        "    loops.add(asyncio.get_running_loop())\n    assert len(loops) == 1\n"
        "    return dict(steps=[], final='No')"
    )
    assert run_pytest(*GOLDEN).returncode == 0


def test_unasked_it_collects_nothing_and_imports_nothing_heavy(tmp_path, run_pytest):
    a_repo(tmp_path, [a_case("bad")])
    (tmp_path / "test_own.py").write_text(
        "import sys\ndef test_own():\n    assert not {'triage', 'click', 'pydantic', 'aiohttp'} & set(sys.modules)"
    )
    done = run_pytest()
    assert (done.returncode, "1 passed" in done.stdout, "Gate" in done.stdout) == (0, True, False)


def test_the_docs_commands_run_every_case_or_the_marked_ones(tmp_path, run_pytest):
    a_repo(tmp_path, [a_case("good", tags=["billing"]), a_case("bad")])
    myapp(tmp_path)
    every, marked = commands("docs/ci.md", "pytest")
    assert "1 failed, 1 passed" in run_pytest(*every).stdout
    # Workers and coverage are slow, and have a test of their own: here their options are read, then switched off.
    done = run_pytest("-p", "xdist.plugin", "-p", "pytest_cov.plugin", *marked, "-n", "0", "--no-cov")
    assert (done.returncode, "1 passed, 1 deselected" in done.stdout) == (0, True), done.stdout + done.stderr
