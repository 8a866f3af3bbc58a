"""The real `ai` package on Node, connected by the lines in the docs."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.docs import commands, example
from tests.support.node import NODE, node_server, require_node
from tests.support.people import a_case
from tests.support.processes import do_jobs
from tests.support.shared import ROOT
from tests.support.streams import LOOKUP, PASS_FAIL_GAP, VERDICTS, obedient_model, verdicts

pytestmark = pytest.mark.standalone


@pytest.fixture(scope="module")
def route(tmp_path_factory):
    """Compiled under strict type checks, as a user's project would compile it."""
    require_node()
    folder = tmp_path_factory.mktemp("route")
    (folder / "node_modules").symlink_to(NODE / "node_modules")
    shutil.copy(NODE / "package.json", folder)
    shutil.copy(ROOT / "examples/golden-ai-sdk.ts", folder)
    imported, _, wrapped = example("docs/streaming.md", "ai-sdk").splitlines()
    # A bundler finds the file without its extension, and Node alone does not.
    source = (NODE / "chat-route.ts").read_text().replace("// IMPORT", imported.replace('sdk";', 'sdk.js";'))
    (folder / "route.ts").write_text(source.replace("// TOOLS", wrapped))
    options = ["--strict", "--skipLibCheck", "--target", "es2022", "--module", "nodenext", "--types", "node"]
    compiler = ["node", NODE / "node_modules/typescript/bin/tsc", *options, "route.ts"]
    done = subprocess.run(compiler, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    return folder / "route.js"


@pytest.fixture
def service(route, serve_handler, tmp_path):
    model, requests = obedient_model(serve_handler)
    real_calls = tmp_path / "real"
    with node_server(route, MODEL_URL=model, REAL_CALLS=str(real_calls), GOLDEN_TRIALS="1") as url:
        yield url, requests
    assert not real_calls.exists()


def run_route(run_cases, url, cases):
    Path("agent.json").write_text(example("docs/streaming.md", "ai-sdk-options"))
    [command] = commands("docs/streaming.md", "run-route")
    return run_cases(cases, *[word.replace("http://127.0.0.1:3000", url) for word in command[2:]], "--trials", 1)


def test_a_pass_a_fail_and_a_gap(run_cases, service):
    result = run_route(run_cases, service[0], PASS_FAIL_GAP)
    assert verdicts(result.report) == VERDICTS
    assert "lookup found no fixture" in result.output
    assert "is live" not in result.output


def test_a_follow_up_brings_the_earlier_call_and_its_result_to_the_model(run_cases, service):
    case = a_case(input="lookup", follow_ups=["lookup"], expect={"tool_calls": ["lookup", "lookup"]})
    assert run_route(run_cases, service[0], [case]).exit_code == 0
    sent = service[1][-1].body["messages"]
    assert [message["role"] for message in sent] == [
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
        "assistant",
        "tool",
    ]
    assert json.loads(sent[2]["content"]) == {"age": 90}


def test_tools_that_wait_for_the_browser_or_for_approval_are_answered_from_fixtures(run_cases, service):
    fixtures = [{"tool": "locate", "result": "Leeds"}, {"tool": "cancel", "result": "gone"}]
    expect = {"tool_calls": ["locate", "cancel"], "max_tool_calls": 2, "final_contains": ["Leeds", "gone"]}
    result = run_route(run_cases, service[0], [a_case(input="locate cancel", fixtures=fixtures, expect=expect)])
    assert result.exit_code == 0, result.output


def test_a_model_that_fails_or_a_loop_that_is_stopped_never_passes(run_cases, service):
    inputs = {"crash": "lookup crash", "trail-off": "lookup trail-off", "stopped": "lookup " * 4 + "refund"}
    cases = [a_case(name, input=text, fixtures=[LOOKUP]) for name, text in inputs.items()]
    found = verdicts(run_route(run_cases, service[0], cases).report)
    assert found == {"crash": "error", "trail-off": "error", "stopped": "indeterminate"}


def test_a_service_that_has_not_allowed_trials_refuses_one_and_runs_no_tool(run_cases, route, serve_handler, tmp_path):
    model, _ = obedient_model(serve_handler)
    with node_server(route, MODEL_URL=model, REAL_CALLS=str(tmp_path / "real")) as url:
        result = run_route(run_cases, url, PASS_FAIL_GAP[:1])
    assert "GOLDEN_TRIALS=1" in result.report["cases"][0]["trials"][0]["error"]
    assert not (tmp_path / "real").exists()


def test_the_server_tests_the_connection_and_runs_it(team, service):
    agent = team.admin.post("/agents", {"name": "chat", "url": service[0], "options": {"protocol": "ai-sdk"}})
    team.admin.post(f"/agents/{agent['id']}/test", {"message": "lookup"})
    for case in PASS_FAIL_GAP:
        team.author.post("/cases", case)
    run = team.author.post("/runs", {"agent": "chat", "cases": list(VERDICTS), "trials": 1})
    do_jobs()
    assert team.admin.get(f"/agents/{agent['id']}/test")["advice"] == "It is ready to be run."
    assert verdicts(team.viewer.get(f"/runs/{run['id']}")) == VERDICTS


def test_the_lock_file_names_no_registry():
    packages = json.loads((NODE / "package-lock.json").read_text())["packages"]
    assert "node_modules/ai" in packages
    assert [name for name, package in packages.items() if "resolved" in package] == []
