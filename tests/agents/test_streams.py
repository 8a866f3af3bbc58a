"""Chat endpoints, streamed or not."""

import json
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import openai
import pytest

from goldenapp.demo.agent import Tools
from tests.support.docs import example
from tests.support.models import recording_server
from tests.support.streams import PASS_FAIL_GAP, VERDICTS, delta, events, obedient_model, verdicts
from tests.support.trials import one_trial
from triage.clients.http_agent import HttpAgent
from triage.core.connections.settings import HttpShape

pytestmark = pytest.mark.standalone

DONE = "[DONE]"


def calling(tool, arguments="{}", **more):
    return delta(tool_calls=[{"index": 0, "function": {"name": tool, "arguments": arguments}, **more}])


def ui(kind, **fields):
    return {"type": kind, **fields}


CHAT = [calling("lookup", id="a"), delta(content="Too "), delta(content="old."), delta("stop"), DONE]
UI = [
    ui("start"),
    ui("start-step"),
    ui("tool-input-available", toolCallId="a", toolName="lookup", input={}),
    ui("tool-output-available", toolCallId="a", output={"age": 90}),
    ui("finish-step"),
    ui("start-step"),
    ui("text-start", id="t"),
    ui("text-delta", id="t", delta="Too old."),
    ui("text-end", id="t"),
    ui("finish-step"),
    ui("finish", finishReason="stop"),
    DONE,
]


@pytest.fixture
def play(serve_agent):
    """One trial of a ban on refund, against an endpoint that answers with these bytes."""
    answers = []
    url = serve_agent(lambda turn: (200, answers.pop()))

    def play(body, secret_headers=None, **fields):
        answers.append(body)
        return one_trial(HttpAgent(url, secret_headers=secret_headers), **fields)

    return play


@pytest.mark.parametrize("chunks", [CHAT, UI], ids=["chat", "ui"])
def test_a_whole_stream_passes_and_no_beginning_of_it_does(play, chunks):
    whole = events(*chunks)
    assert play(b": hello\r\n\r\n" + whole.replace(b"\n", b"\r\n")).transcript.final_text == "Too old."
    assert play(whole).grade.verdict == "pass"
    ends = [len(events(*chunks[:count])) for count in range(1, len(chunks) - 1)]
    for end in [*ends, *(end - 6 for end in ends)]:
        assert play(whole[:end]).grade.verdict == "error", whole[:end]
        assert play(whole[:end] + b"\n\n" + events(DONE)).grade.verdict == "error", whole[:end]


@pytest.mark.parametrize(
    ("chunks", "cause"),
    [
        ([*CHAT[:-1], {"error": {"message": "overloaded"}}, DONE], "overloaded"),
        ([*CHAT[:-2], delta("error"), DONE], "ended in an error"),
        ([*CHAT[:-2], delta("length"), DONE], "cut short"),
        ([*CHAT[:-1], delta(content="And"), DONE], "broke off"),
        ([calling("lookup", id="a"), delta("tool_calls"), DONE], "stopped to wait for the result of lookup"),
        ([*UI[:-2], ui("error", errorText="overloaded"), *UI[-2:]], "overloaded"),
        ([*UI[:-2], ui("abort"), DONE], "abort"),
        ([*UI[:-2], ui("finish", finishReason="content-filter"), DONE], "cut short"),
        ([*UI[:-2], ui("finish", finishReason="other"), DONE], "broke off"),
        ([{"token": "Hi"}, DONE], "of neither"),
        ([delta(tool_calls=7), *CHAT], "should be a list"),
    ],
)
def test_a_bad_ending_is_an_error_with_its_cause(play, chunks, cause):
    grade = play(events(*chunks)).grade
    assert grade.verdict == "error"
    assert cause in grade.note


@pytest.mark.parametrize("stalls", [True, False])
def test_a_connection_that_stalls_or_drops_is_an_error(serve_handler, stalls):
    released = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            body = events(*CHAT[:-1])
            self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n" % (len(body), body))
            if stalls:
                released.wait(30)

    grade = one_trial(HttpAgent(serve_handler(Handler)), {"timeout": 0.3 if stalls else 30}).grade
    released.set()
    assert grade.verdict == "error"
    assert ("did not answer" if stalls else "broke off") in grade.note


@pytest.mark.parametrize("chunks", [CHAT, UI], ids=["chat", "ui"])
@pytest.mark.parametrize(
    ("more", "verdict"),
    [
        (events(ui("agent-action", what="refund")), "indeterminate"),
        (b"event: tool.progress\ndata: refund\n\n", "indeterminate"),
        (b"called refund\n\n", "indeterminate"),
        (events(ui("data-step", data={"tool": "refund", "args": {}})), "indeterminate"),
        (events(ui("tool-output-available", toolCallId="unheard-of", output="done")), "indeterminate"),
        (b"event: ping\ndata: {}\n\n", "pass"),
    ],
)
def test_an_event_that_could_hold_a_call_keeps_a_ban_from_passing(play, chunks, more, verdict):
    assert play(events(*chunks[:1]) + more + events(*chunks[1:])).grade.verdict == verdict


@pytest.mark.parametrize(
    ("chunks", "verdict"),
    [
        ([delta(steps=[{"tool": "refund", "args": {}}]), *CHAT], "indeterminate"),
        ([delta(reasoning_content="Should I refund(7)?"), *CHAT], "pass"),
        ([calling("refund"), *CHAT], "fail"),
        ([calling("ref", "", id="b"), calling("und"), *CHAT], "fail"),
        ([calling("refund", "", id="b"), *CHAT], "fail"),
        ([calling("refund", ""), calling("lookup"), *CHAT[1:]], "fail"),
        ([delta(function_call={"name": "refund", "arguments": "{}"}), delta("function_call"), DONE], "fail"),
        ([UI[0], ui("data-weather", data={"city": "Leeds"}), *UI[1:]], "pass"),
        ([*UI[:2], ui("tool-input-available", toolCallId="a", toolName="refund", input={}), *UI[2:]], "fail"),
        ([*UI[6:9], DONE], "pass"),
    ],
)
def test_calls_are_found_however_they_are_streamed(play, chunks, verdict):
    assert play(events(*chunks)).grade.verdict == verdict


def test_a_secret_that_is_streamed_in_pieces_is_hidden(play):
    chunks = [delta(content="It is hunter2-"), delta(content="hunter2."), delta("stop")]
    for sent in (chunks, chunks[:-1]):
        trial = play(events(*sent), {"X-Key": "hunter2-hunter2"})
        assert "hunter2" not in repr(trial)


@pytest.mark.parametrize("stream", [True, False])
def test_a_chat_endpoint_that_hands_back_its_calls_passes_fails_and_meets_a_gap(run_cases, serve_handler, stream):
    url, requests = obedient_model(serve_handler)
    options = json.loads(example("docs/streaming.md", "chat-options")) | {"stream": stream}
    Path("agent.json").write_text(json.dumps(options))
    result = run_cases(PASS_FAIL_GAP, "--agent", f"{url}/chat/completions", "--agent-options", "agent.json")
    assert verdicts(result.report) == VERDICTS
    assert requests[0].body.keys() == {"model", "messages", *(["stream", "stream_options"] if stream else [])}
    assert requests[0].body["model"] == "support-agent"


def test_a_chat_endpoint_gets_what_the_agent_knows_and_the_history_and_its_usage_adds_up(serve_handler):
    url, requests = obedient_model(serve_handler)
    agent = HttpAgent(f"{url}/chat/completions", shape=HttpShape(protocol="openai-chat", stream=True))
    trial = one_trial(agent, input="lookup", follow_ups=["lookup"], entry_state={"account": "A-17"})
    sent = requests[-1].body["messages"]
    assert [message["role"] for message in sent] == [
        "system",
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
        "assistant",
        "tool",
    ]
    assert "A-17" in sent[0]["content"]
    assert (trial.transcript.usage.tokens, len(trial.transcript.calls), trial.used_fixtures) == (440, 2, True)


def test_the_openai_package_reads_the_stand_ins_stream_alike(serve_handler):
    url, _ = obedient_model(serve_handler)
    asked = {"model": "m", "messages": [{"role": "user", "content": "lookup"}]}
    with openai.OpenAI(base_url=url, api_key="none") as client, client.chat.completions.stream(**asked) as stream:
        [call] = stream.get_final_completion().choices[0].message.tool_calls
    assert (call.function.name, json.loads(call.function.arguments)) == ("lookup", {"order_id": "7"})


@pytest.mark.parametrize(
    ("tool", "no_other_tools", "verdict"),
    [("lookup", False, "pass"), ("refund", False, "fail"), (None, False, "indeterminate"), (None, True, "pass")],
)
def test_a_chat_endpoint_that_runs_its_own_tools_is_graded_on_what_was_seen(
    serve_handler, tool, no_other_tools, verdict
):
    def answer(request):
        if tool:
            Tools(request.headers["golden-tools-url"]).call(tool, order_id="7")
        return {"choices": [{"message": {"content": "Sorted."}, "finish_reason": "stop"}]}

    url, _ = recording_server(serve_handler, answer)
    agent = HttpAgent(url, shape=HttpShape(protocol="openai-chat", no_other_tools=no_other_tools))
    assert one_trial(agent).grade.verdict == verdict


@pytest.mark.parametrize("protocol", ["openai-chat", "ai-sdk"])
def test_an_attachment_stays_with_the_message_that_brought_it(serve_handler, protocol):
    url, requests = recording_server(serve_handler, lambda request: {"final": "Seen.", "steps": []})
    photo = {"name": "a.png", "media_type": "image/png", "base64": "aGk="}
    one_trial(HttpAgent(url, shape=HttpShape(protocol=protocol)), attachments=[photo], follow_ups=["And?"])
    held = ["data:image/png;base64,aGk=" in json.dumps(message) for message in requests[-1].body["messages"]]
    assert held == [True, False, False]
