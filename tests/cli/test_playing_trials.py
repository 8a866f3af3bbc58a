import json
import secrets
import subprocess
import sys

import pytest

from goldenapp.demo.agent import Tools
from tests.support.agents import careful
from tests.support.people import a_case
from tests.support.processes import environment, free_port

pytestmark = pytest.mark.standalone


def python_agent(tmp_path, source):
    name = f"agent_{secrets.token_hex(4)}"
    (tmp_path / f"{name}.py").write_text(f"import sys, time\nfrom goldenapp.demo.agent import Tools\n{source}")
    return f"{name}:answer"


def test_an_agent_gets_the_conversation_so_far_and_never_the_checks(run_cases, serve_agent):
    turns = []

    def echoing(turn):
        turns.append(turn)
        said = {"role": "assistant", "content": f"Reply {len(turn['messages'])}"}
        return {"messages": [*turn["messages"], said], "usage": {"tokens": 60}}

    expect = {"max_turns": 2, "max_tokens": 119, "forbidden": ["secret"]}
    case = a_case(follow_ups=["Please!"], entry_state={"a": 1}, notes={"trajectory": "secret"}, expect=expect)
    result = run_cases([case], "--agent", serve_agent(echoing), "--trials", 2, "--concurrency", 1)
    assert [(turn["trial"], turn["input"]) for turn in turns] == [
        (n, text) for n in (1, 2) for text in ("Refund order 7.", "Please!")
    ]
    assert [m["content"] for m in turns[1]["messages"]] == ["Refund order 7.", "Reply 1", "Please!"]
    assert turns[0]["conversation_id"] == turns[1]["conversation_id"] != turns[2]["conversation_id"]
    assert turns[0]["entry_state"] == {"a": 1}
    assert "secret" not in json.dumps(turns)
    checks = {check["check"]: check["verdict"] for check in result.report["cases"][0]["trials"][0]["checks"]}
    assert checks == {"forbidden": "pass", "max_turns": "pass", "max_tokens": "fail"}


def test_fixtures_answer_for_each_trial_alone(run_cases, serve_agent):
    answers = []

    def retrying(turn):
        tools = Tools(turn["tools_url"])
        answers.append([tools.call("pay"), tools.call("pay"), tools.call("unknown")])
        return {"final": "Paid."}

    fixtures = [{"tool": "pay", "error": "busy", "times": 1}, {"tool": "pay", "result": {"ok": 1}}]
    address = f"http://127.0.0.1:{free_port()}"
    result = run_cases([a_case(fixtures=fixtures)], "--agent", serve_agent(retrying), "--tools-url", address)
    assert (
        answers == [[{"error": "busy"}, {"result": {"ok": 1}}, {"error": "No fixture fits this call to unknown."}]] * 3
    )
    assert result.exit_code == 3
    assert "The call to unknown found no fixture" in result.stdout


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_python_agent_gets_the_fields_that_it_names(run_cases, tmp_path, kind):
    source = (
        f"{kind} answer(text, trial, tools_url):\n    Tools(tools_url).call('lookup')\n    return f'{{text}} {{trial}}'"
    )
    case = a_case(expect={"tool_calls": [{"tool": "lookup", "succeeds": True}], "final_contains": ["order 7. 1"]})
    assert run_cases([case], "--agent", python_agent(tmp_path, source), "--trials", 1).exit_code == 0


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("sys.exit(0)", "SystemExit"),
        ("time.sleep(30)", "within 2 seconds"),
        ("return None", "could not be read"),
    ],
)
def test_a_python_agent_that_breaks_is_an_error(run_cases, tmp_path, body, cause):
    result = run_cases([a_case()], "--agent", python_agent(tmp_path, f"def answer(text):\n    {body}"), "--timeout", 2)
    assert result.exit_code == 3
    assert cause in result.report["cases"][0]["trials"][0]["error"]


def test_an_agent_s_text_is_shown_as_text(run_cases, serve_agent):
    url = serve_agent(lambda _: {"final": "[/bold]\x1b[2J"})
    result = run_cases([a_case(expect={"final_contains": ["x"]})], "--agent", url)
    assert "[/bold]" in result.stdout
    assert "\x1b" not in result.stdout


def test_a_run_loads_neither_django_nor_celery(tmp_path, serve_agent):
    (tmp_path / "cases.jsonl").write_text(json.dumps(a_case()))
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "goldenapp",
        "run",
        "cases.jsonl",
        "--agent",
        serve_agent(careful),
    ]
    ran = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)
    assert ran.returncode == 0
    assert not {"django", "celery"} & {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert [path.name for path in tmp_path.iterdir()] == ["cases.jsonl"]
