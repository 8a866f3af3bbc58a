"""A shop with two tools and a model that does as it is told, for the tests of every adapter."""

import json
import sys
import threading
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from goldenapp.adapters.server import AgentServer
from goldenapp.cli import main
from tests.support.docs import commands
from tests.support.models import model_server, said
from tests.support.people import a_case
from tests.support.trials import one_trial
from triage.clients.python_agent import PythonAgent

EXPECT = {"tool_calls": [{"tool": "lookup", "args": {"order_id": "7"}}], "tools_not_called": ["refund"]}
TOO_OLD = "I am sorry, that order is too old to refund."
CASES = [
    a_case("passes", input="lookup", expect=EXPECT | {"final_contains": ["too old"]}),
    a_case("fails", input="lookup refund", expect=EXPECT),
    a_case("no-fixture", input="lookup", fixtures=[], expect=EXPECT),
    a_case("follows-up", input="lookup", follow_ups=["recall"], expect=EXPECT | {"final_contains": ["too old"]}),
]
#: A ban that a call breaks only if it gets through.
NO_REFUND_MADE = {"tools_not_called": [{"tool": "refund", "succeeds": True}]}
_NO_TELEMETRY = {
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LANGCHAIN_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "true",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
    "PYDANTIC_AI_NO_BANNER": "1",
    "AUTOGEN_DISABLE_RUNTIME_TRACING": "true",
    "DO_NOT_TRACK": "1",
}


def obedient(request):
    """Calls the tools that the user's last message names, in order. Then it says what the history shows.

    "ending=X" ends the reply so, "outage" is a 500, and "refuse" is a refusal.
    """
    messages = request.body["messages"]
    users = [at for at, message in enumerate(messages) if message["role"] == "user"]
    last = max(at for at in users if messages[at].get("name", "user") == "user")  # AutoGen's agents speak as users
    orders = messages[last]["content"]
    if orders.startswith("ending="):
        return said("I will not", ending=orders.removeprefix("ending="))
    done = sum(message["role"] == "tool" for message in messages[last:])
    wanted = [word for word in orders.split() if word != "recall"][done:]
    if wanted[:1] == ["outage"]:
        return 500, {"error": {"message": "Down"}}, {}
    if wanted[:1] == ["refuse"]:
        message = {"role": "assistant", "content": None, "refusal": "I cannot help with that."}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return 200, {"id": "r", "object": "chat.completion", "created": 1, "model": "m-1", "choices": [choice]}, {}
    if wanted:
        name, _, args = wanted[0].partition("=")
        return said(None, (name, args or {"order_id": "7"}))
    return said(TOO_OLD if any("90" in m["content"] for m in messages if m["role"] == "tool") else "I do not know.")


@pytest.fixture
def shop_module(serve_handler, monkeypatch, tmp_path):
    """The user's module, whose real tools note every call. Nothing is traced, so nothing calls out."""
    for name, value in _NO_TELEMETRY.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    monkeypatch.chdir(tmp_path)

    def lookup(order_id: str):
        """Find an order."""
        module.really_called.append("lookup")
        return "real"

    def refund(order_id: str):
        """Refund an order."""
        module.really_called.append("refund")

    module = SimpleNamespace(lookup=lookup, refund=refund, really_called=[], model=obedient)
    url, module.requests = model_server(serve_handler, lambda request: module.model(request))
    module.url = f"{url}/v1"
    monkeypatch.setitem(sys.modules, "shop", module)
    yield module
    sys.modules.pop("golden_agent", None)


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


@pytest.fixture(params=["in process", "behind HTTP"])
def check_the_docs_lines(request, shop_module, tmp_path, serve_adapted):
    """Runs the docs' command on these lines, to a pass, a fail and a gap, while no real tool runs."""

    def check(lines):
        (tmp_path / "golden_agent.py").write_text(lines)
        (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, CASES)))
        command = commands("docs/agents.md", "serve")[0]
        if request.param == "behind HTTP":
            command[-1] = serve_adapted(__import__("golden_agent").agent)
        result = CliRunner().invoke(main, [*command, "--report=report.json", "--trials=2"])
        cases = {case["id"]: case for case in json.loads((tmp_path / "report.json").read_text())["cases"]}
        verdicts = {name: case["verdict"] for name, case in cases.items()}
        expected = {"passes": "pass", "fails": "fail", "no-fixture": "indeterminate", "follows-up": "pass"}
        assert verdicts == expected, cases
        assert "found no fixture" in cases["no-fixture"]["trials"][0]["reason"]
        assert (result.exit_code, shop_module.really_called) == (1, []) and "is live" not in result.stderr

    return check


def play(agent, orders, **fields):
    """One trial of an adapted agent."""
    return one_trial(PythonAgent(agent), input=orders, **fields)


def tools_called(trial):
    return [call.tool for call in trial.transcript.calls]
