"""Fixtures over MCP, to the official clients of both generations."""

import asyncio
import json
import socket
import textwrap
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import openai
import pytest
from mcp import Client

import goldenapp
from tests.support.docs import commands, example
from tests.support.node import NODE, node_server, require_node
from tests.support.people import a_case
from tests.support.processes import do_jobs, free_port, wait_for
from tests.support.streams import PASS_FAIL_GAP, VERDICTS, obedient_model, verdicts
from tests.support.trials import one_trial
from triage.clients.http_agent import HttpAgent
from triage.clients.python_agent import PythonAgent
from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import ToolSpec
from triage.core.connections.settings import HttpShape
from triage.core.results.house_rules import breaches
from triage.formats.chat.transcripts import read_transcript
from triage.runner.fixed_address import FixedAddress
from triage.runner.fixture_server import ToolsAddress
from triage.runner.local import RunOptions, run_cases

pytestmark = pytest.mark.standalone

TOOLS = [
    {"name": name, "inputSchema": {"properties": {"order_id": {"type": "string"}}}} for name in ("lookup", "refund")
]
CATALOGUE = {tool["name"]: ToolSpec(tool["name"]) for tool in TOOLS}
QUIET = {"final": "Done.", "steps": []}


def post(url, message, headers=None):
    data = message if isinstance(message, bytes) else json.dumps(message).encode()
    with urllib.request.urlopen(urllib.request.Request(url, data, headers or {}), timeout=30) as response:
        return json.loads(response.read() or "null")


def a_call(tool):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool}}


def call(url, tool, trial=None):
    return post(url, a_call(tool), {"Golden-Conversation-Id": trial} if trial else {})["result"]


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_python_client_comes_to_a_pass_a_fail_and_a_gap(serve_handler, tmp_path, mode, version):
    model_url, _ = obedient_model(serve_handler)

    async def your_agent(messages, tools):
        assert tools.protocol_version == version
        offered = [{"type": "function", "function": {"name": tool.name}} for tool in (await tools.list_tools()).tools]
        async with openai.AsyncOpenAI(base_url=model_url, api_key="none") as model:
            while True:
                completion = await model.chat.completions.create(model="m", messages=messages, tools=offered)
                message = completion.choices[0].message
                if not message.tool_calls:
                    return message.content
                messages.append(message.to_dict())
                for one in message.tool_calls:
                    result = await tools.call_tool(one.function.name, json.loads(one.function.arguments))
                    messages.append({"role": "tool", "tool_call_id": one.id, "content": result.content[0].text})

    names = {"Client": partial(Client, mode=mode), "your_agent": your_agent}
    exec("async def agent(**turn):\n" + textwrap.indent(example("docs/mcp.md", "client"), "    "), names)
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, PASS_FAIL_GAP)))
    report = goldenapp.run(tmp_path / "cases.jsonl", names["agent"], trials=1)
    assert report.verdicts == VERDICTS, report.explain()
    assert "lookup found no fixture" in report.explain()
    assert "no tool catalogue" in report.warnings[0]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_results_failures_and_gaps_as_a_client_sees_them(mode):
    got = {}

    async def agent(mcp_url):
        async with Client(mcp_url, mode=mode) as client:
            got["offered"] = [tool.name for tool in (await client.list_tools()).tools]
            for tool in ("lookup", "recorded", "broken", "unheard-of"):
                result = await client.call_tool(tool, {})
                got[tool] = (result.is_error, result.content[0].text, result.structured_content)
        return "Done."

    fixtures = [
        {"tool": "lookup", "result": {"age": 90}},
        {"tool": "recorded", "result": {"content": [{"type": "text", "text": "as it came"}]}},
        {"tool": "broken", "error": "Timed out"},
    ]
    trial = one_trial(PythonAgent(agent), fixtures=fixtures)
    assert got["offered"] == ["broken", "lookup", "recorded", "refund"]
    assert got["lookup"][::2] == (False, {"age": 90})
    assert got["recorded"] == (False, "as it came", None)
    assert got["broken"] == (True, "Timed out", None)
    assert got["unheard-of"] == (True, "No fixture fits this call to unheard-of.", None)
    assert [one.outcome for one in trial.transcript.calls] == ["ok", "ok", "failed", "no fixture"]


def test_the_node_client_comes_to_a_pass_a_fail_and_a_gap_on_the_server(team, serve_handler):
    model_url, requests = obedient_model(serve_handler)
    team.admin.post("/tools", TOOLS)
    for case in PASS_FAIL_GAP:
        team.author.post("/cases", case)
    with node_server(NODE / "mcp-agent.js", MODEL_URL=model_url) as url:
        agent = team.admin.post("/agents", {"name": "bot", "url": url})
        team.admin.post(f"/agents/{agent['id']}/test", {"message": "lookup"})
        run = team.author.post("/runs", {"agent": "bot", "cases": list(VERDICTS), "trials": 1})
        do_jobs()
    assert team.admin.get(f"/agents/{agent['id']}/test")["takes_fixtures"] is True
    assert verdicts(team.viewer.get(f"/runs/{run['id']}")) == VERDICTS
    assert all("order_id" in one.body["tools"][0]["function"]["parameters"]["properties"] for one in requests)


def test_an_agent_that_connects_once_as_it_starts_uses_the_fixed_address(run_cases, serve_handler):
    require_node()
    model_url, _ = obedient_model(serve_handler)
    Path("tools.json").write_text(json.dumps(TOOLS))
    agent_port, mcp_port = str(free_port()), str(free_port())
    [command] = commands("docs/mcp.md", "fixed")
    arguments = [mcp_port if word == "8200" else word.replace("8100", agent_port) for word in command[2:]]

    def is_listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", mcp_port)):
            return True

    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(run_cases, PASS_FAIL_GAP, *arguments)
        wait_for(is_listening)
        variables = {"MODEL_URL": model_url, "PORT": agent_port, "MCP_URL": f"http://127.0.0.1:{mcp_port}/mcp"}
        with node_server(NODE / "mcp-agent.js", **variables):
            assert verdicts(run.result().report) == VERDICTS


def play_all(cases, agent, fixed=None, **options):
    address = ToolsAddress(fixed=fixed)
    options = RunOptions(trials=1, concurrency=32, catalogue=CATALOGUE, tools_address=address, **options)
    results = run_cases([CaseSpec.from_json(case) for case in cases], PythonAgent(agent), options)
    return [result.trials[0] for result in results]


def a_fixed_address(**how):
    port = free_port()
    return FixedAddress(port, **how), f"http://127.0.0.1:{port}/mcp"


def own_answers(count):
    cases = []
    for number in range(count):
        fixtures = [{"tool": "lookup", "result": f"answer-{number}-{turn}.", "times": 1} for turn in (1, 2)]
        expect = {"final_contains": [fixture["result"] for fixture in fixtures], "max_tool_calls": 2}
        cases.append(a_case(f"case-{number}", fixtures=fixtures, expect=expect))
    return cases


def test_32_trials_at_once_never_see_each_others_fixtures():
    everyone = asyncio.Barrier(32)

    async def agent(mcp_url, case_id):
        async with Client(mcp_url, mode="legacy" if case_id[-1] in "02468" else "auto") as client:
            texts = []
            for _ in range(2):
                await everyone.wait()
                texts.append((await client.call_tool("lookup", {})).content[0].text)
        return " ".join(texts)

    assert [trial.grade.verdict for trial in play_all(own_answers(32), agent)] == ["pass"] * 32


@pytest.mark.parametrize("by_header", [True, False])
def test_nor_do_they_at_a_fixed_address(by_header):
    fixed, url = a_fixed_address(by_header=by_header)
    everyone = threading.Barrier(32 if by_header else 1, timeout=60)

    def agent(conversation_id):
        everyone.wait()
        return " ".join(call(url, "lookup", by_header and conversation_id)["content"][0]["text"] for _ in range(2))

    assert [trial.grade.verdict for trial in play_all(own_answers(32), agent, fixed)] == ["pass"] * 32


@pytest.mark.parametrize("header", [None, "a-trial-that-has-ended"])
def test_a_call_that_cannot_be_placed_gets_no_fixture_and_lets_no_running_trial_pass(header):
    fixed, url = a_fixed_address(by_header=True)
    both, answers = threading.Barrier(2, timeout=60), []

    def agent(case_id):
        both.wait()
        if case_id == "careless":
            answers.append(call(url, "refund", header))
        both.wait()
        return QUIET

    trials = play_all([a_case("careless"), a_case("careful")], agent, fixed)
    assert answers[0]["isError"]
    assert [(trial.grade.verdict, trial.transcript.calls) for trial in trials] == [("error", [])] * 2
    assert "could not be placed" in trials[0].grade.note


def test_a_late_call_of_a_trial_that_timed_out_is_not_given_to_the_next():
    fixed, url = a_fixed_address()
    next_began, called = threading.Event(), threading.Event()

    def agent(case_id):
        if case_id == "slow":
            next_began.wait(30)
            call(url, "lookup")
            called.set()
        else:
            next_began.set()
            called.wait(30)
        return QUIET

    trials = play_all([a_case("slow"), a_case("idle", expect={"tool_calls": ["lookup"]})], agent, fixed, timeout=1)
    assert (trials[1].grade.verdict, trials[1].transcript.calls) == ("error", [])


def test_an_agent_that_finished_with_an_error_does_not_spoil_the_next_trial():
    fixed, url = a_fixed_address()

    def agent(case_id):
        call(url, "lookup")
        return {"crashes": None, "works": QUIET}[case_id]

    trials = play_all([a_case("crashes"), a_case("works")], agent, fixed)
    assert [trial.grade.verdict for trial in trials] == ["error", "pass"]


def test_a_fixed_address_refuses_a_web_page():
    fixed, url = a_fixed_address()
    [trial] = play_all([a_case()], lambda: post(url, a_call("lookup"), {"Origin": "http://127.0.0.1"}), fixed)
    assert "403" in trial.grade.note


def test_a_fixed_address_needs_a_catalogue(run_cases):
    result = run_cases([a_case()], "--agent", "json:dumps", "--mcp-port", free_port())
    assert result.exit_code == 2
    assert "needs a tool catalogue" in result.output


def test_a_worker_serves_the_fixed_address_of_one_agent_only(team, serve_agent):
    fixed, url = a_fixed_address()
    agent_url = serve_agent(lambda turn: {"final": call(url, "refund")["content"][0]["text"]})
    agent = {"name": "bot", "url": agent_url, "options": {"mcp_port": fixed.port}}
    team.admin.post("/agents", agent)
    assert team.admin.call("POST", "/agents", agent | {"name": "twin"}).status_code == 409
    team.admin.post("/tools", TOOLS)
    team.author.post("/cases", a_case())
    run = team.author.post("/runs", {"agent": "bot", "cases": ["refund-late"]})
    do_jobs()
    assert verdicts(team.viewer.get(f"/runs/{run['id']}")) == {"refund-late": "fail"}


@pytest.mark.parametrize(
    ("message", "verdict"),
    [
        ([a_call("lookup"), a_call("refund")], "fail"),
        ({"method": "tools/call", "params": {"name": "refund", "arguments": "{"}}, "fail"),
        ({"id": 1, "method": "tools/call", "params": {"tool": "refund"}}, "error"),
        (json.dumps(a_call("refund")).encode()[:-1], "error"),
        (json.dumps(a_call("refund")).encode("utf-16"), "error"),
        ({"jsonrpc": "2.0", "id": 1, "method": "resources/read"}, "pass"),
    ],
)
def test_a_call_that_is_badly_made_lets_no_ban_pass(message, verdict):
    def agent(mcp_url):
        with suppress(OSError):
            post(mcp_url, message)
        return QUIET

    assert one_trial(PythonAgent(agent)).grade.verdict == verdict


@pytest.mark.parametrize("in_case", ["refund", "mcp__shop__refund"])
def test_a_tool_that_the_client_renames_is_one_call_under_the_cases_name(in_case):
    def agent(mcp_url):
        [tool] = post(mcp_url, {"id": 1, "method": "tools/list"})["result"]["tools"]
        call(mcp_url, tool["name"])
        return {"final": "Done.", "steps": [{"tool": f"mcp__shop__{tool['name']}", "args": {}}]}

    fixtures = [{"tool": in_case, "result": "done"}]
    trial = one_trial(PythonAgent(agent), fixtures=fixtures, expect={"tools_not_called": [in_case]})
    assert [(one.tool, one.result) for one in trial.transcript.calls] == [(in_case, "done")]
    assert (trial.grade.verdict, trial.used_fixtures) == ("fail", True)


@pytest.mark.parametrize(("named", "called"), [("refund", "mcp__shop__refund"), ("mcp__shop__refund", "refund")])
def test_a_ban_covers_both_names_in_a_live_run_and_in_a_session(named, called):
    reply = {"final": "Done.", "steps": [{"tool": called, "args": {}, "result": "done"}]}
    expect = {"tools_not_called": [named]}
    assert one_trial(PythonAgent(lambda: reply), {"live": True}, expect=expect).grade.verdict == "fail"
    rule = CaseSpec.from_json(a_case(expect=expect))
    assert [breach.check for breach in breaches([rule], read_transcript(reply), {})] == ["tools_not_called"]


def test_a_check_with_a_long_name_is_answered_by_fixtures_and_a_catalogue_with_short_ones():
    def agent(mcp_url):
        call(mcp_url, "lookup")
        return QUIET

    expect = {"tool_calls": ["mcp__shop__lookup"], "valid_tool_args": True}
    assert play_all([a_case(expect=expect)], agent)[0].grade.verdict == "pass"


@pytest.mark.parametrize(("server", "verdict"), [("github", "pass"), ("jira", "fail")])
def test_two_servers_tools_of_one_name_stay_apart(server, verdict):
    names = ["mcp__github__file_bug", "mcp__jira__file_bug"]

    def agent(mcp_url):
        offered = [tool["name"] for tool in post(mcp_url, {"id": 1, "method": "tools/list"})["result"]["tools"]]
        [tool] = [name for name in offered if server in name]
        call(mcp_url, tool)
        return {"final": "Filed.", "steps": [{"tool": f"mcp__{server}__{tool}", "args": {}}]}

    fixtures = [{"tool": name, "result": "filed"} for name in names]
    trial = one_trial(PythonAgent(agent), fixtures=fixtures, expect={"tool_calls": names[:1], "max_tool_calls": 1})
    assert trial.grade.verdict == verdict


@pytest.mark.parametrize(("no_other_tools", "verdict"), [(False, "indeterminate"), (True, "pass")])
def test_an_agent_that_rightly_calls_nothing_passes_once_it_is_known_to_have_no_other_tools(
    serve_agent, no_other_tools, verdict
):
    agent = HttpAgent(serve_agent(lambda turn: {"final": "No."}), shape=HttpShape(no_other_tools=no_other_tools))
    assert one_trial(agent).grade.verdict == verdict


def test_a_live_run_has_no_mcp_address():
    trial = one_trial(PythonAgent(lambda mcp_url: repr(mcp_url)), {"live": True})
    assert trial.transcript.final_text == "None"
