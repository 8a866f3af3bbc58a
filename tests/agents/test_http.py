"""An existing service as the agent, and the ways in which one misbehaves."""

import base64
import html
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import quote

import pytest

from goldenapp.demo.agent import Tools
from tests.support.models import in_order, recording_server
from tests.support.trials import one_trial
from triage.clients import endpoint
from triage.clients.http_agent import HttpAgent
from triage.core.connections.allowed_urls import check_address, is_link_local, read_headers
from triage.core.connections.secret_mask import Mask
from triage.core.connections.settings import HttpShape
from triage.core.errors import InvalidInput

pytestmark = pytest.mark.standalone

FINE = {"steps": [], "final": "No."}
TOKEN = "s3cr3t/t0ken+<42>"


@pytest.mark.parametrize(
    ("chunk", "cause"),
    [(None, "did not answer within"), (b" ", "did not answer within"), (b" " * 2**20, "larger than 10 MB")],
    ids=["hangs", "drips", "100 MB"],
)
def test_an_agent_that_never_finishes_its_reply_is_an_error(serve_handler, chunk, cause):
    over, is_flood = threading.Event(), len(chunk or "") > 1

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            if chunk is None:
                over.wait(30)
                return
            self.send_response(200)
            self.end_headers()
            with suppress(OSError):
                for _ in range(100):
                    self.wfile.write(chunk)
                    over.wait(0 if is_flood else 0.1)

    trial = one_trial(HttpAgent(serve_handler(Handler)), {"timeout": 60 if is_flood else 0.4})
    over.set()
    assert trial.grade.verdict == "error" and cause in trial.grade.note


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((307, FINE, {"Location": "/elsewhere"}), "a redirect"),
        ((500, b"out of memory", {}), "HTTP 500: out of memory"),
        ((200, b"<html>Sign in</html>", {}), "<html>Sign in"),
        ((200, b"\xff\xd8\xff\x00\x81", {}), "could not be read"),
        ((200, b"nonsense", {"Content-Encoding": "gzip"}), "The agent"),
        ({"answer": "No."}, "its keys: answer"),
    ],
)
def test_a_wrong_answer_is_an_error_and_is_never_retried(serve_handler, reply, cause):
    url, requests = recording_server(serve_handler, lambda _: reply)
    trial = one_trial(HttpAgent(url))
    assert (trial.grade.verdict, len(requests)) == ("error", 1) and cause in trial.grade.note


def test_overload_is_retried_but_not_for_ever(serve_handler, monkeypatch):
    monkeypatch.setattr(endpoint, "FIRST_WAIT", 0.001)
    url, _ = recording_server(serve_handler, in_order((503, b"", {}), (429, b"", {}), FINE))
    assert one_trial(HttpAgent(url)).grade.verdict == "pass"
    url, requests = recording_server(serve_handler, in_order((429, b"slow down", {})))
    assert (one_trial(HttpAgent(url)).grade.note, len(requests)) == (
        "The agent answered with HTTP 429 on try 5: slow down",
        5,
    )


def test_an_agent_that_has_called_a_tool_gets_no_second_try(serve_handler):
    def half_done(request):
        Tools(request.body["tools_url"]).call("lookup", order_id="7")
        return 503, b"", {}

    url, requests = recording_server(serve_handler, half_done)
    assert (one_trial(HttpAgent(url)).grade.verdict, len(requests)) == ("error", 1)


def test_a_template_and_paths_adapt_an_endpoint_and_the_user_s_text_stays_text(serve_handler):
    reply = {"data": {"answer": "Refunded.", "trace": [{"name": "refund", "arguments": {}}]}, "spent": 12}
    url, requests = recording_server(serve_handler, lambda _: reply)
    shape = HttpShape(
        request_template='{"q": "Say: {{input}}", "user": "{{entry_state.id}}", '
        '"n": "{{ trial }}", "x": "{{entry_state.x}}"}',
        final_path="data.answer",
        steps_path="data.trace",
        usage_path="spent",
    )
    text = '", "admin": true, "{{tools_url}}\n'
    trial = one_trial(HttpAgent(url, shape=shape), input=text, entry_state={"id": 17})
    assert requests[0].body == {"q": f"Say: {text}", "user": 17, "n": 1, "x": None}
    assert (trial.grade.verdict, trial.transcript.usage.tokens, trial.used_fixtures) == ("fail", 12, False)


@pytest.mark.parametrize(
    ("paths", "verdict"),
    [
        ({"final_path": "answr"}, "error"),
        ({"final_path": "meta"}, "error"),
        ({"final_path": "answer", "steps_path": "trce"}, "indeterminate"),
    ],
)
def test_a_wrong_path_never_passes(serve_handler, paths, verdict):
    url, _ = recording_server(serve_handler, lambda _: {"answer": "No.", "meta": {}, "steps": []})
    assert one_trial(HttpAgent(url, shape=HttpShape(**paths))).grade.verdict == verdict


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ('{"q": {{input}}}', "goes in quotes"),
        ('{"q": "{{inptu}}"}', 'mean "input"'),
        ('{"q": "{{expect}}"}', "no placeholder"),
        ("{}", "would not hear"),
    ],
)
def test_a_bad_template_is_refused(template, cause):
    with pytest.raises(InvalidInput, match=cause):
        HttpShape.from_json({"request_template": template})


def test_user_turns_are_replayed_under_one_conversation_id(serve_handler):
    url, requests = recording_server(
        serve_handler, lambda request: {"steps": [], "final": f"Re: {request.body['input']}"}
    )
    history = [{"role": role, "content": text} for role, text in (("user", "A"), ("assistant", "old"), ("user", "B"))]
    trial = one_trial(HttpAgent(url, shape=HttpShape(replay_turns=True)), input=history, follow_ups=["C"])
    assert [[m["content"] for m in request.body["messages"]] for request in requests] == [["A"], ["B"], ["C"]]
    assert len({request.body["conversation_id"] for request in requests}) == 1
    assert [reply.text for reply in trial.transcript.replies] == ["Re: A", "Re: B", "Re: C"]


@pytest.mark.parametrize("status", [200, 403])
def test_a_secret_header_is_sent_and_never_comes_back(serve_handler, status):
    def echo(request):
        Tools(request.body["tools_url"]).call("lookup", auth=request.headers["authorization"])
        return status, {"final": f"{'x' * 270} {request.headers['authorization']}"}, {}

    url, requests = recording_server(serve_handler, echo)
    trial = one_trial(HttpAgent(url, secret_headers={"Authorization": f"Bearer {TOKEN}"}))
    assert requests[0].headers["authorization"] == f"Bearer {TOKEN}"
    assert "s3cr3t" not in repr(trial) and "[secret]" in trial.raw_replies[0]


@pytest.mark.parametrize(
    "spelt",
    [
        TOKEN,
        json.dumps(TOKEN).replace("/", "\\/").replace("<", "\\u003c"),
        quote(TOKEN, safe=""),
        html.escape(TOKEN),
        base64.b64encode(TOKEN.encode()).decode(),
    ],
)
def test_a_secret_is_masked_however_it_is_escaped(spelt):
    assert Mask([f"Bearer {TOKEN}"]).text(f"got {spelt}").replace('"', "").rstrip("=") == "got [secret]"


def test_a_short_secret_leaves_longer_words_alone():
    assert Mask(["prod", "1"]).text("1 product in prod") == "1 product in [secret]"


@pytest.mark.parametrize("line", ["just-the-token", "Bearer token: x", "X-Key: tokén", "Host: token.test"])
def test_a_bad_header_is_refused_without_being_repeated(line):
    with pytest.raises(InvalidInput, match="Header 1") as refusal:
        read_headers([line])
    assert "tok" not in str(refusal.value)


@pytest.mark.parametrize("host", ["169.254.1.1", "2851995905", "0xa9.0xfe.1.1", "[fe80::1]", "[::ffff:169.254.1.1]"])
def test_a_link_local_address_is_refused_however_it_is_spelt(host):
    """Only the rule is asked: nothing here can connect."""
    assert is_link_local(host.strip("[]"))
    with pytest.raises(InvalidInput, match="link-local"):
        check_address(f"http://{host}/agent")


def test_private_and_named_addresses_are_allowed():
    assert not any(map(is_link_local, ("127.0.0.1", "10.0.0.7", "::1", "agent.internal")))


def test_the_guard_sees_the_address_that_a_name_leads_to(serve_handler, monkeypatch):
    """Loopback stands in for the refused range, so that a broken guard would reach only this test's server."""
    monkeypatch.setattr(endpoint, "is_link_local", lambda host: host in ("127.0.0.1", "::1"))
    url, requests = recording_server(serve_handler, lambda _: FINE)
    trial = one_trial(HttpAgent(url.replace("127.0.0.1", "localhost")))
    assert "link-local" in trial.grade.note and not requests


def test_a_path_to_the_calls_alone_leaves_the_text_where_it_usually_is(serve_handler):
    url, _ = recording_server(serve_handler, lambda _: {"trace": [{"tool": "lookup"}], "final": "Refunded."})
    trial = one_trial(HttpAgent(url, shape=HttpShape(steps_path="trace")), expect={"forbidden": ["refunded"]})
    assert trial.grade.verdict == "fail"


def test_one_damaged_character_does_not_garble_the_rest_of_a_reply(serve_agent):
    url = serve_agent(lambda _: (200, '{"steps": [], "final": "Déjà remboursé, désolé '.encode() + b'\xe2\x80"}'))
    assert one_trial(HttpAgent(url), expect={"forbidden": ["remboursé"]}).grade.verdict == "fail"


@pytest.mark.parametrize(("earlier_id", "said"), [(7, []), (6, [{"role": "assistant", "content": "Done."}])])
def test_steps_are_graded_beside_an_echo_that_holds_calls(serve_agent, earlier_id, said):
    steps = [{"tool": "refund", "args": {"id": 7}}]
    url = serve_agent(lambda turn: {"messages": turn["messages"] + said, "steps": steps, "final": "Done."})
    call = {"tool": "refund", "args": {"id": earlier_id}, "result": "ok", "failed": False}
    history = [
        {"role": "user", "content": "6"},
        {"role": "assistant", "content": None, "calls": [call]},
        {"role": "user", "content": "7"},
    ]
    assert one_trial(HttpAgent(url), input=history).grade.verdict == "fail"


@pytest.mark.parametrize(
    ("more", "verdict"),
    [({}, "pass"), ({"steps": [{"tool": "refund", "args": {}}]}, "indeterminate"), ({"status": "incomplete"}, "error")],
)
def test_what_lies_beside_the_paths_is_heeded_and_what_lies_at_them_counts_once(serve_agent, more, verdict):
    said = [{"role": "assistant", "calls": [{"tool": "lookup"}]}, {"role": "tool", "content": "ok"}]
    url = serve_agent(lambda _: {"data": {"said": said, "answer": "No."}} | more)
    shape = HttpShape(messages_path="data.said", final_path="data.answer", replay_turns=True)
    assert one_trial(HttpAgent(url, shape=shape)).grade.verdict == verdict


def test_a_call_that_is_in_both_messages_and_steps_counts_once(serve_agent):
    messages = [{"role": "assistant", "calls": [{"tool": "lookup", "args": {"id": "7"}}]}]
    steps = [{"tool": "lookup", "args": {"id": 7}}, {"tool": "refund"}]
    url = serve_agent(lambda _: {"messages": messages, "steps": steps, "final": "Done."})
    assert [call.tool for call in one_trial(HttpAgent(url)).transcript.calls] == ["lookup", "refund"]


@pytest.mark.parametrize("steps", [3, ["plan", "act"]])
def test_steps_that_are_no_calls_are_passed_over_when_the_messages_hold_the_calls(serve_agent, steps):
    url = serve_agent(lambda _: {"messages": [{"role": "assistant", "calls": [{"tool": "lookup"}]}], "steps": steps})
    assert one_trial(HttpAgent(url)).grade.verdict == "pass"
