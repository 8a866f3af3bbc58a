"""The examples in the docs on agents and the judge, other than the adapters'."""

import json

import pytest
from click.testing import CliRunner

from goldenapp.cli import main
from tests.support.adapters import CASES, EXPECT, TOO_OLD
from tests.support.docs import commands, example
from tests.support.models import finds, model_server, recording_server
from tests.support.people import a_case
from tests.support.trials import one_trial
from triage.clients.http_agent import HttpAgent
from triage.core.connections.settings import HttpShape

pytestmark = pytest.mark.standalone


def test_the_docs_template_adapts_an_endpoint(serve_handler):
    url, requests = recording_server(serve_handler, lambda _: {"data": {"answer": "No.", "tool_calls": []}})
    shape = HttpShape.from_json(json.loads(example("docs/agents.md", "options")))
    assert one_trial(HttpAgent(url, shape=shape)).grade.verdict == "pass"
    assert requests[0].body["question"] == "Refund order 7."


def test_the_docs_script_and_judged_case_pass(shop_module, tmp_path, serve_handler):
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


def test_the_docs_command_runs_a_model_with_a_prompt_and_tools(shop_module, tmp_path):
    (tmp_path / "cases.jsonl").write_text(json.dumps(CASES[0]))
    (tmp_path / "prompt.txt").write_text("Be kind.")
    (tmp_path / "tools.json").write_text('[{"name": "lookup"}, {"name": "refund"}]')
    result = CliRunner().invoke(main, [*commands("docs/agents.md", "model")[0], "--model-url", shop_module.url])
    assert result.exit_code == 0, result.output
