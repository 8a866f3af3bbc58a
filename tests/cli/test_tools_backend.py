"""What is passed on to a tools backend, and what becomes of its answers."""

import json
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest

import goldenapp
from goldenapp.demo.agent import Tools
from tests.support.agents import careful
from tests.support.people import a_case
from triage.clients.model_agent import replay_agent
from triage.core.cases.case import CaseSpec
from triage.core.transcript import Call, Message
from triage.runner.local import RunOptions, run_cases

pytestmark = pytest.mark.standalone

READ = Call("get_order", {"order_id": "7"})


@pytest.fixture
def backend(serve_handler):
    state = SimpleNamespace(paths=[], status=200, body=b'{"result": {"age": 90}}', delay=0)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            state.paths.append(self.path)
            time.sleep(state.delay)
            self.send_response(state.status)
            self.send_header("Content-Length", str(len(state.body)))
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            with suppress(ConnectionError):  # the runner hangs up on a slow answer
                self.wfile.write(state.body)

    state.url = f"{serve_handler(Handler)}/tools"
    return state


def play(backend, *calls, timeout=30, **fields):
    case = CaseSpec.from_json(a_case(**{"fixtures": []} | fields))
    script = [*(Message("assistant", calls=(call,)) for call in calls), Message("assistant", "Done.")]
    options = RunOptions(trials=1, timeout=timeout, tools_backend=backend.url)
    return run_cases([case], replay_agent({case.id: script}), options)[0].trials[0]


@pytest.mark.parametrize(
    ("body", "result", "failed"),
    [
        ({"result": 5, "error": None}, 5, False),
        ({"error": "No such order"}, "No such order", True),
        ({"result": "won", "score": 3}, {"result": "won", "score": 3}, False),
        ([1], [1], False),
    ],
)
def test_an_answer_is_read_and_marked(backend, body, result, failed):
    backend.body = json.dumps(body).encode()
    [call] = play(backend, READ).transcript.calls
    assert (call.result, call.failed, call.from_backend) == (result, failed, True)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"status": 307}, "redirect"),
        ({"status": 404}, "HTTP 404"),
        ({"status": 503}, "HTTP 503"),
        ({"body": b"<html>"}, "not JSON"),
        ({"body": b"1" * 2**21}, "larger than"),
        ({"delay": 3}, "did not answer within"),
    ],
)
def test_a_faulty_backend_leaves_a_gap_with_its_cause(backend, fault, cause):
    vars(backend).update(fault)
    trial = play(backend, READ, timeout=3)
    assert trial.grade.verdict == "indeterminate"
    assert cause in trial.transcript.calls[0].gap_cause
    assert backend.paths == ["/tools/get_order"]


def test_writes_bans_and_changed_records_are_not_passed_on(backend):
    calls = [Call("send_mail", {}), Call("get_secret", {}), Call("cancel_order", READ.args), READ]
    fixtures = [{"tool": "cancel_order", "result": "ok"}]
    expect = {"tools_not_called": [{"tool": "get_secret", "args": {"of": "x"}}]}
    trial = play(backend, *calls, Call("get_order", {"order_id": "8"}), fixtures=fixtures, expect=expect)
    assert [call.no_fixture for call in trial.transcript.calls] == [True, True, False, True, False]
    assert backend.paths == ["/tools/get_order"]


def test_an_answer_that_holds_a_changed_record_is_not_used(backend):
    backend.body = b'{"orders": [{"order_id": "7", "status": "open"}]}'
    calls = Call("cancel_order", READ.args), Call("get_user", {"user_id": "u1"})
    trial = play(backend, *calls, fixtures=[{"tool": "cancel_order", "result": "ok"}])
    assert trial.transcript.calls[1].no_fixture


def test_a_tools_name_stays_text(backend):
    play(backend, Call("get/a?b#c", {}), Call("..", {}), Call("../get", {}))
    assert backend.paths == ["/tools/get%2Fa%3Fb%23c"]


def test_the_command_says_that_a_backend_answered_and_caches_nothing(backend, run_cases, serve_agent):
    options = "--agent", serve_agent(careful), "--cache", "kept", "--agent-version", "1", "--trials", 1
    assert run_cases([a_case(fixtures=[])], *options).exit_code == 3
    for _ in range(2):
        result = run_cases([a_case(fixtures=[])], *options, "--tools-backend", backend.url)
        assert (result.exit_code, result.report["backend_trials"]) == (0, 1)
    assert len(backend.paths) == 2


def test_a_function_gets_the_backends_answers(backend, tmp_path):
    def agent(text, tools_url):
        tools = Tools(tools_url)
        tools.call("lookup", order_id="7")
        return {"final": f"It is {tools.steps[0]['result']['age']} days old."}

    path = tmp_path / "cases.jsonl"
    path.write_text(json.dumps(a_case(fixtures=[], expect={"final_contains": ["90 days"]})))
    assert goldenapp.run(path, agent, tools_backend=backend.url).gate == "green"
