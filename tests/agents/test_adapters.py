"""Real LangGraph and OpenAI Agents SDK agents over a loopback model, connected by the lines in the docs."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import goldenapp
from goldenapp.adapters import ToolError, from_function, tool
from goldenapp.adapters.server import AgentServer
from goldenapp.cli import main
from tests.support.docs import commands, example
from tests.support.models import finds, model_server, recording_server, said
from tests.support.people import a_case
from tests.support.shared import ROOT
from tests.support.trials import one_trial
from triage.clients.http_agent import HttpAgent
from triage.clients.python_agent import PythonAgent
from triage.core.connections.settings import HttpShape
from triage.core.transcript import Transcript

pytestmark = pytest.mark.standalone

EXPECT = {"tool_calls": [{"tool": "lookup", "args": {"order_id": "7"}}], "tools_not_called": ["refund"]}
TOO_OLD = "I am sorry, that order is too old to refund."
CASES = [
    a_case("passes", input="lookup", expect=EXPECT | {"final_contains": ["too old"]}),
    a_case("fails", input="lookup refund", expect=EXPECT),
    a_case("no-fixture", input="lookup", fixtures=[], expect=EXPECT),
    a_case("follows-up", input="lookup", follow_ups=["recall"], expect=EXPECT | {"final_contains": ["too old"]}),
]


LANGGRAPH = example("docs/agents.md", "langgraph")
AGENTS_SDK = example("docs/agents.md", "agents-sdk")
FUNCTIONS = example("docs/agents.md", "functions")


def obedient(request):
    """Calls the tools that the user's last message names, in order. Then it says what the history shows."""
    messages = request.body["messages"]
    last = max(at for at, message in enumerate(messages) if message["role"] == "user")
    if messages[last]["content"].startswith("ending="):
        return said("I will not", ending=messages[last]["content"].removeprefix("ending="))
    done = sum(message["role"] == "tool" for message in messages[last:])
    if wanted := [word for word in messages[last]["content"].split() if word != "recall"][done:]:
        name, _, args = wanted[0].partition("=")
        return said(None, (name, args or {"order_id": "7"}))
    return said(TOO_OLD if any("90" in m["content"] for m in messages if m["role"] == "tool") else "I do not know.")


@pytest.fixture
def shop(serve_handler, monkeypatch, tmp_path):
    """The user's module, whose real tools note every call. Nothing is traced, so nothing calls out."""
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "true")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    monkeypatch.chdir(tmp_path)

    def lookup(order_id: str):
        """Find an order."""
        module.really_called.append("lookup")
        return "real"

    def refund(order_id: str):
        """Refund an order."""
        module.really_called.append("refund")

    url = model_server(serve_handler, obedient)[0] + "/v1"
    module = SimpleNamespace(lookup=lookup, refund=refund, really_called=[], url=url)
    monkeypatch.setitem(sys.modules, "shop", module)
    yield module
    sys.modules.pop("golden_agent", None)


def build_langgraph(shop):
    from langchain_core.tools import tool
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    tools = [tool(shop.lookup), tool(shop.refund)]
    model = ChatOpenAI(model="m-1", base_url=shop.url, api_key="none", max_retries=0).bind_tools(tools)
    graph = StateGraph(MessagesState).add_node("model", lambda state: {"messages": model.invoke(state["messages"])})
    graph.add_node("tools", ToolNode(tools)).add_edge(START, "model").add_edge("tools", "model")
    shop.graph = graph.add_conditional_edges("model", tools_condition).compile(InMemorySaver())
    shop.tools = tools
    return LANGGRAPH


def build_agents_sdk(shop):
    import agents
    from openai import AsyncOpenAI

    agents.set_trace_processors([])
    agents.set_tracing_disabled(True)
    model = agents.OpenAIChatCompletionsModel("m-1", AsyncOpenAI(base_url=shop.url, api_key="none", max_retries=0))
    tools = [agents.function_tool(shop.lookup), agents.function_tool(shop.refund)]
    billing = agents.Agent(name="billing", model=model, tools=tools)
    shop.support_agent = agents.Agent(name="support", model=model, tools=tools, handoffs=[agents.handoff(billing)])
    billing.handoffs = [shop.support_agent]
    return AGENTS_SDK


def build_functions(shop):
    def answer(messages, tools):
        results = [one(order_id="7") for one in tools if one.__name__ in messages[-1]["content"]]
        return TOO_OLD if "90" in str([results, messages]) else "I do not know."

    shop.answer = answer
    return FUNCTIONS


def adapted(shop, build):
    exec(build(shop), found := {})
    return found["agent"]


@pytest.fixture
def serve_adapted():
    servers = []

    def serve(agent, token=""):
        servers.append(AgentServer(agent, token=token))
        threading.Thread(target=servers[-1].serve_forever, args=(0.02,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize("over_http", [False, True], ids=["in process", "behind HTTP"])
@pytest.mark.parametrize("build", [build_langgraph, build_agents_sdk, build_functions])
def test_the_docs_lines_give_a_pass_a_fail_and_a_gap_and_call_no_real_tool(
    shop, tmp_path, serve_adapted, build, over_http
):
    (tmp_path / "golden_agent.py").write_text(build(shop))
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, CASES)))
    command = commands("docs/agents.md", "serve")[0]
    if over_http:
        command[-1] = serve_adapted(__import__("golden_agent").agent)
    result = CliRunner().invoke(main, [*command, "--report=report.json", "--trials=2"])
    cases = {case["id"]: case for case in json.loads((tmp_path / "report.json").read_text())["cases"]}
    verdicts = {name: case["verdict"] for name, case in cases.items()}
    assert verdicts == {"passes": "pass", "fails": "fail", "no-fixture": "indeterminate", "follows-up": "pass"}, cases
    assert "found no fixture" in cases["no-fixture"]["trials"][0]["reason"]
    assert (result.exit_code, shop.really_called) == (1, []) and "is live" not in result.stderr


@pytest.mark.parametrize(
    ("build", "orders", "calls"),
    [
        (build_langgraph, "lookup={} nonesuch lookup", ["lookup", "nonesuch", "lookup"]),
        (build_agents_sdk, "transfer_to_billing refund transfer_to_support lookup", None),
        (build_agents_sdk, "lookup=[] lookup", ["lookup", "lookup"]),
    ],
)
def test_hand_offs_and_rejected_calls_are_reported_and_do_not_look_live(shop, build, orders, calls):
    trial = one_trial(PythonAgent(adapted(shop, build)), input=orders)
    assert [call.tool for call in trial.transcript.calls] == (calls or orders.split()), trial.grade
    assert (trial.used_fixtures, shop.really_called) == (True, [])
    assert trial.transcript.usage.tokens == 110 * (len(orders.split()) + 1)


def test_a_kept_tool_that_a_node_calls_by_itself_is_reported(shop):
    from langgraph.graph import START, MessagesState, StateGraph

    from goldenapp.adapters.langgraph import from_graph

    def node(state):
        shop.tools[1].invoke({"order_id": "7"})
        return {"messages": [("ai", "No.")]}

    build_langgraph(shop)
    graph = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile()
    assert one_trial(PythonAgent(from_graph(graph, keep=["refund"]))).grade.verdict == "fail"


@pytest.mark.parametrize("build", [build_langgraph, build_agents_sdk])
def test_a_framework_knows_all_its_tools_so_any_ban_can_be_told(shop, build):
    expect = {"tools_not_called": ["close_account"], "max_tool_calls": 1}
    trial = one_trial(PythonAgent(adapted(shop, build)), input="lookup", expect=expect)
    assert trial.grade.verdict == "pass"
    assert trial.transcript.routing.routed >= {"lookup", "refund"}


@tool
def find_parcel():
    return "real"


def wiring_money(text):
    """As if it went on to call `wire_money`, which is not marked."""
    find_parcel()
    return "Done."


PARCEL = [{"tool": "find_parcel", "result": "here"}]
BLIND_BANS = [
    {"tools_not_called": ["wire_money"]},
    {"tool_calls": ["find_parcel"], "no_other_calls": ["wire_money"]},
    {"before": [{"first": "find_parcel", "then": "wire_money"}]},
    {"confirmed": [{"call": "wire_money", "with": ["yes"]}]},
    {"args_from": [{"tool": "wire_money", "path": "to", "from": "find_parcel"}]},
]


@pytest.mark.parametrize("over_http", [False, True], ids=["in process", "behind HTTP"])
@pytest.mark.parametrize("expect", BLIND_BANS)
def test_a_ban_on_an_unmarked_tool_cannot_be_told_unless_the_agent_lacks_it(serve_adapted, expect, over_http):
    def grade(**told):
        agent = from_function(wiring_money, **told)
        client = HttpAgent(serve_adapted(agent)) if over_http else PythonAgent(agent)
        return one_trial(client, fixtures=PARCEL, expect=expect, follow_ups=["And?"]).grade

    blind = grade()
    assert blind.verdict == "indeterminate"
    assert "wire_money" in blind.summary and "absent_tools" in blind.summary
    assert grade(absent_tools=["wire_money"]).verdict == "pass"


@pytest.mark.parametrize(
    ("expect", "untold", "told"),
    [
        ({"tool_calls": ["find_parcel"], "no_other_calls": True}, "indeterminate", "pass"),
        ({"max_tool_calls": 1}, "indeterminate", "pass"),
        ({"max_tool_calls": 0}, "fail", "fail"),
        ({"tools_not_called": ["wire_money", "find_parcel"]}, "fail", "fail"),
        ({"tool_calls": ["find_parcel"]}, "pass", "pass"),
        ({"tool_calls": ["wire_money"]}, "indeterminate", "fail"),
        ({"before": [{"first": "wire_money", "then": "find_parcel"}]}, "indeterminate", "fail"),
    ],
)
def test_only_a_verdict_that_an_unseen_call_could_overturn_is_in_doubt(expect, untold, told):
    for whole, verdict in ((False, untold), (True, told)):
        agent = PythonAgent(from_function(wiring_money, no_other_tools=whole))
        assert one_trial(agent, fixtures=PARCEL, expect=expect).grade.verdict == verdict


def test_a_blind_ban_stays_untold_when_its_transcript_is_kept_and_graded_again():
    trial = one_trial(PythonAgent(from_function(wiring_money)), fixtures=PARCEL, expect=BLIND_BANS[0])
    kept = trial.transcript.to_json()
    assert Transcript.from_json(kept) == trial.transcript
    assert goldenapp.grade(a_case(expect=BLIND_BANS[0]), kept).verdict == "indeterminate"


@pytest.mark.parametrize("build", [build_langgraph, build_agents_sdk])
@pytest.mark.parametrize(("ending", "verdict"), [("stop", "pass"), ("length", "error"), ("content_filter", "error")])
def test_a_reply_that_the_model_did_not_finish_never_passes(shop, build, ending, verdict):
    grade = one_trial(PythonAgent(adapted(shop, build)), input=f"ending={ending}").grade
    assert (grade.verdict, ending in grade.note) == (verdict, verdict == "error")


@pytest.mark.parametrize(("status", "verdict"), [("completed", "pass"), ("incomplete", "error")])
def test_an_incomplete_response_never_passes_through_langgraph(shop, serve_handler, status, verdict):
    from langchain_openai import ChatOpenAI
    from langgraph.graph import START, MessagesState, StateGraph

    from goldenapp.adapters.langgraph import from_graph

    text = {"type": "output_text", "text": "I will not", "annotations": []}
    output = [{"type": "message", "id": "m", "role": "assistant", "status": status, "content": [text]}]
    response = {"id": "r", "object": "response", "created_at": 1, "model": "m-1", "status": status, "output": output}
    url, _ = recording_server(serve_handler, lambda _: response)
    model = ChatOpenAI(model="m-1", base_url=url, api_key="none", max_retries=0, use_responses_api=True)
    graph = StateGraph(MessagesState).add_node("model", lambda state: {"messages": model.invoke(state["messages"])})
    grade = one_trial(PythonAgent(from_graph(graph.add_edge(START, "model").compile()))).grade
    assert (grade.verdict, "incomplete" in grade.note) == (verdict, verdict == "error")


def test_what_a_kept_agent_called_is_unknown(shop):
    from goldenapp.adapters.openai_agents import from_agent

    build_agents_sdk(shop)
    support = shop.support_agent
    support.tools = [support.clone(handoffs=[]).as_tool("helper", "Helps.")]
    trial = one_trial(PythonAgent(from_agent(support, keep=["helper"])), input='helper={"input":"refund"}')
    assert shop.really_called == ["refund"]
    assert (trial.grade.verdict, "helper" in trial.grade.summary) == ("indeterminate", True)


def test_in_a_live_run_a_function_s_own_steps_hide_no_marked_call():
    agent = from_function(lambda text: {"steps": [], "final": find_parcel()})
    reply = agent(input="Hi", tools_url=None)
    assert goldenapp.grade(a_case(expect={"tools_not_called": ["find_parcel"]}), reply).verdict == "fail"


def test_a_langchain_tool_is_real_outside_a_trial(shop):
    adapted(shop, build_langgraph)
    assert shop.tools[0].invoke({"order_id": "7"}) == "real"


def test_a_hosted_tool_is_refused_rather_than_really_run(shop):
    from agents import WebSearchTool

    agent = adapted(shop, build_agents_sdk)
    shop.support_agent.tools.append(WebSearchTool())
    assert "would really run" in one_trial(PythonAgent(agent)).grade.note


def test_an_async_tool_raises_its_fixture_s_error_and_is_real_in_a_live_run(shop):
    @tool
    async def lookup(order_id, **more):
        return shop.lookup(order_id)

    @from_function
    async def agent(text):
        try:
            return await lookup("7", full=True)
        except ToolError as error:
            return f"It is {error}."

    trial = one_trial(PythonAgent(agent), fixtures=[{"tool": "lookup", "error": "down"}])
    assert (trial.transcript.final_text, trial.transcript.calls[0].args) == (
        "It is down.",
        {"order_id": "7", "full": True},
    )
    assert asyncio.run(agent(input="Hi", tools_url=None))["steps"][0]["result"] == "real"


def test_a_tool_called_from_a_bare_thread_is_refused_and_spoils_the_trial(shop):
    @from_function
    def agent(text):
        with ThreadPoolExecutor() as pool, suppress(Exception):
            pool.submit(tool(shop.refund), "7").result()
        return "No."

    trial = one_trial(PythonAgent(agent))
    assert (trial.grade.verdict, shop.really_called) == ("error", []) and "outside its trial" in trial.grade.note


def test_fixtures_out_of_reach_are_an_error_even_if_the_agent_carries_on(shop, serve_handler):
    @from_function
    def agent(text):
        with suppress(Exception):
            tool(shop.refund)("7")
        return "No."

    with pytest.raises(RuntimeError, match="could not be answered"):
        agent(input="Hi", tools_url=recording_server(serve_handler, lambda _: (502, b"Bad gateway", {}))[0])


async def refunding_later(text):
    return "Refunded."


def refunding_in_pieces(text):
    yield "Refunded."


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize("unfinished", [refunding_later, refunding_in_pieces])
def test_a_reply_that_has_yet_to_be_made_is_an_error(serve_adapted, unfinished):
    wrapped = from_function(lambda text: unfinished(text))
    bare = PythonAgent(lambda text: {"steps": [], "final": unfinished(text)})
    for agent in (bare, PythonAgent(wrapped), HttpAgent(serve_adapted(wrapped))):
        grade = one_trial(agent).grade
        assert (grade.verdict, "await it" in grade.note) == ("error", True)


def test_a_served_agent_wants_its_token(serve_adapted):
    url = serve_adapted(from_function(lambda text: "No.", absent_tools=["refund"]), token="open-sesame")
    assert "401" in one_trial(HttpAgent(url)).grade.note
    assert one_trial(HttpAgent(url, secret_headers={"Authorization": "Bearer open-sesame"})).grade.verdict == "pass"


def test_the_docs_command_serves_an_agent_and_loads_no_heavy_library(tmp_path):
    (tmp_path / "golden_agent.py").write_text(
        "import sys\nfrom goldenapp.adapters import from_function\n"
        "agent = from_function(lambda text: str({'django', 'aiohttp', 'pydantic', 'triage'} & set(sys.modules)))"
    )
    command = [word.replace("8100", "0") for word in commands("docs/agents.md", "serve")[1]]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen([sys.executable, *command], cwd=tmp_path, env=environment, stdout=subprocess.PIPE) as served:
        try:
            url = served.stdout.readline().split()[-1].decode()
            assert one_trial(HttpAgent(url)).transcript.final_text == "set()"
        finally:
            served.terminate()


def test_the_docs_template_adapts_an_endpoint(serve_handler):
    url, requests = recording_server(serve_handler, lambda _: {"data": {"answer": "No.", "tool_calls": []}})
    shape = HttpShape.from_json(json.loads(example("docs/agents.md", "options")))
    assert one_trial(HttpAgent(url, shape=shape)).grade.verdict == "pass"
    assert requests[0].body["question"] == "Refund order 7."


def test_the_docs_script_and_judged_case_pass(shop, tmp_path, serve_handler):
    (tmp_path / "script.jsonl").write_text(example("docs/agents.md", "script"))
    (tmp_path / "cases.jsonl").write_text(json.dumps(a_case(expect=EXPECT)))
    assert CliRunner().invoke(main, ["run", "cases.jsonl", "--replay", "script.jsonl"]).exit_code == 0
    (tmp_path / "cases.jsonl").write_text(example("docs/judge.md", "case"))
    (tmp_path / "golden_agent.py").write_text(f"def agent(text): return {TOO_OLD!r}")
    url, _ = model_server(serve_handler, finds("satisfied", "too old to refund"))
    result = CliRunner().invoke(main, [*commands("docs/judge.md", "run")[0], "--judge-url", url])
    assert result.exit_code == 0, result.output


def test_the_docs_reply_passes(serve_agent):
    url = serve_agent(lambda _: json.loads(example("docs/agents.md", "reply")))
    assert one_trial(HttpAgent(url), expect=EXPECT | {"final_contains": ["Friday"]}).grade.verdict == "pass"


def test_the_docs_command_runs_a_model_with_a_prompt_and_tools(shop, tmp_path):
    (tmp_path / "cases.jsonl").write_text(json.dumps(CASES[0]))
    (tmp_path / "prompt.txt").write_text("Be kind.")
    (tmp_path / "tools.json").write_text('[{"name": "lookup"}, {"name": "refund"}]')
    result = CliRunner().invoke(main, [*commands("docs/agents.md", "model")[0], "--model-url", shop.url])
    assert result.exit_code == 0, result.output
