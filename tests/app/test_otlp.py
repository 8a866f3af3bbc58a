import gzip
import http.client
import json
import zlib
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.test import Client
from django.utils import timezone
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from tests.support.processes import do_jobs, wait_for
from tests.support.shared import ROOT
from tests.support.spans import a_turn, answers, asks, otlp_json, outline, post_spans, span, text
from triage.actions.erasure import erase_session
from triage.actions.otlp import wake_for_spans
from triage.models.jobs import Job
from triage.models.otlp import SpanBundle
from triage.models.sessions import Session

FIRST, SECOND = ["Where?", "lookup()", "Friday."], ["And 8?", "lookup()", "Monday."]
HISTORY = [text("user", "Where?"), asks("lookup", {"order": 1}, "call-1"), answers("{}", "call-1")]
HISTORY += [text("assistant", "Friday.")]
PROTOBUF = "application/x-protobuf"


def send(team, spans, path="/v1/traces"):
    """Send them, and let any wait for a root span pass."""
    assert post_spans(team.author, spans, path=path).json() == {}
    SpanBundle.objects.exclude(due_at=None).update(due_at=timezone.now())
    Job.objects.update(not_before=timezone.now())
    do_jobs()


def expire():
    SpanBundle.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    wake_for_spans()
    do_jobs()
    assert not SpanBundle.objects.exists()


def sessions(team):
    return {item["id"]: outline(item["messages"]) for item in team.viewer.get("/sessions")["items"]}


@pytest.mark.standalone
def test_the_sdk_and_a_chunked_client_send_to_a_running_server(site):
    token = site.start().token("ann", "author")
    headers = {"Authorization": f"Bearer {token}"}
    provider = TracerProvider(resource=Resource({"service.version": "2.1"}))
    exporter = OTLPSpanExporter(f"{site.url}/v1/traces", headers=headers, compression=Compression.Gzip, timeout=60)
    provider.add_span_processor(BatchSpanProcessor(exporter))
    tracer, (*steps, agent) = provider.get_tracer("test"), a_turn("I am ann@shop.test\x00", "Friday.")
    with tracer.start_as_current_span("agent", attributes=agent.attributes):
        for step in steps:
            tracer.start_span("step", attributes=step.attributes).end()
    provider.shutdown()

    (session,) = wait_for(lambda: site.api(token, "GET", "/sessions")["items"])
    question, *rest = outline(session["messages"])
    assert (session["id"], session["agent_version"], rest) == ("chat-1", "2.1", FIRST[1:])
    assert question.startswith("I am ") and question.endswith("\ufffd") and "ann@shop.test" not in question
    assert session["messages"][1]["calls"][0]["result"] == {"eta": "Friday"}

    body = otlp_json(a_turn("Where?", "Friday.", trace=2, conversation="chunked"))
    client = http.client.HTTPConnection("127.0.0.1", site.port)
    client.request("POST", "/v1/traces", iter([body[:99], body[99:]]), headers | {"Content-Type": "application/json"})
    assert client.getresponse().read() == b"{}"
    client.close()
    wait_for(lambda: site.api(token, "GET", "/sessions")["count"] == 2)
    assert "ann@shop.test" not in site.log.read_text()


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (2, 2, 0, 3, 1, 3)])
def test_spans_that_come_apart_late_or_twice_make_one_session(team, order):
    for number in order:
        send(team, [a_turn("Where?", "Friday.")[number]])
    assert sessions(team) == {"chat-1": FIRST}


def test_a_flag_stays_on_a_trace_that_turns_out_to_be_a_conversation(team):
    *steps, agent = a_turn("Where?", "Friday.")
    send(team, steps)
    team.author.post(f"/sessions/{agent.trace_id}/flags", {"reason": "complaint"})
    send(team, [agent])
    assert [item["id"] for item in team.viewer.get("/sessions?flagged=true")["items"]] == ["chat-1"]


def test_a_trace_without_its_root_waits_encrypted(team):
    post_spans(team.author, a_turn("Where?", "Friday.")[:3])
    do_jobs()
    (bundle,) = SpanBundle.objects.values()
    assert sessions(team) == {}
    assert "Where?" not in f"{bundle} {bytes(bundle['sealed'])}"


@pytest.mark.parametrize("history", [HISTORY, []])
@pytest.mark.parametrize("expired", [False, True])
def test_a_later_trace_adds_to_its_conversation(team, history, expired):
    send(team, a_turn("Where?", "Friday."))
    team.author.post("/sessions/chat-1/flags", {"reason": "complaint"})
    if expired:
        expire()
    later = a_turn("And 8?", "Monday.", trace=2, history=history)
    for spans in (later[:1], later[3:], later[1:3], later):
        send(team, spans)
    assert sessions(team) == {"chat-1": FIRST + SECOND}
    session = team.viewer.get("/sessions/chat-1")
    assert (session["usage"]["tokens"], session["flags"][0]["reason"]) == (40, "complaint")


def test_spans_that_come_after_the_rest_expired_lose_and_repeat_nothing(team):
    asked, ran, answered, agent = a_turn("Where?", "Friday.")
    send(team, [asked, agent])
    expire()
    send(team, [asked, ran, answered, agent])
    assert sessions(team) == {"chat-1": FIRST}
    assert team.viewer.get("/sessions/chat-1")["messages"][1]["calls"][0]["result"] == {"eta": "Friday"}


def test_a_name_that_a_later_trace_shows_is_redacted_in_the_earlier_one(team):
    send(team, a_turn("Tell Ottoline Varga", "Done."))
    send(team, a_turn("Who?", "You.", trace=2, result='{"first_name": "Ottoline", "last_name": "Varga"}'))
    assert "Ottoline" not in str(team.viewer.get("/sessions/chat-1"))


def test_a_late_span_does_not_bring_back_an_erased_session(team):
    spans = a_turn("Where?", "Friday.")
    send(team, spans)
    erase_session(by=team.admin.member, session=Session.objects.get())
    assert not SpanBundle.objects.exists()
    send(team, spans[3:])
    assert "Where?" not in str(sessions(team))


@pytest.mark.parametrize("root_first", [False, True])
def test_a_roots_error_counts_though_it_comes_in_a_batch_of_its_own(team, root_first):
    *steps, _ = a_turn("Where?", "Friday.")
    steps[0].attributes["session.id"] = "chat-1"
    failed = [span(99, {"http.route": "/chat"}, parent=None, at=0, lasts=50, error="Upstream timed out")]
    for spans in (failed, steps) if root_first else (steps, failed):
        send(team, spans)
    (session,) = team.viewer.get("/sessions")["items"]
    assert (session["id"], outline(session["messages"])) == ("chat-1", FIRST)
    assert [flag["note"] for flag in session["flags"]] == ["The source reports an error: Upstream timed out"]


@pytest.mark.parametrize("logs_first", [False, True])
@pytest.mark.parametrize("name", ["otel-message-events.jsonl", "otel-details-events.jsonl"])
def test_content_that_comes_as_log_events_joins_its_spans(team, name, logs_first):
    spans, logs = (ROOT / "tests/data/producers" / name).read_bytes().splitlines()
    exports = [(spans, "/v1/traces"), (logs, "/v1/logs")]
    for body, path in reversed(exports) if logs_first else exports:
        send(team, body, path)
    (session,) = team.viewer.get("/sessions")["items"]
    first = ["Be brief.", "Where is order 41?", "lookup_order()", "It arrives on Friday."]
    assert outline(session["messages"]) == [*first, "Cancel it.", "cancel_order()", "I could not cancel it."]
    assert (session["id"], session["usage"]["tokens"]) == ("c1", 40)
    assert "content_not_captured" not in session["metadata"]


def test_other_logs_are_dropped_and_an_event_outside_a_span_is_refused(team):
    plain = {"traceId": "a" * 32, "spanId": "b" * 16, "body": {"stringValue": "Listening on 8000"}}
    records = [plain, {"eventName": "gen_ai.user.message"}]
    body = json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}).encode()
    answer = post_spans(team.author, body, path="/v1/logs").json()["partialSuccess"]
    assert answer["rejectedLogRecords"] == "1"
    assert "Turn on tracing" in answer["errorMessage"]
    assert not SpanBundle.objects.exists()


def test_logs_are_refused_as_spans_are(team):
    assert post_spans(team.viewer, b"{}", path="/v1/logs").status_code == 403
    assert post_spans(team.author, b"\xff\xff", PROTOBUF, path="/v1/logs").status_code == 400


@pytest.mark.parametrize("trace", [1, 2])
def test_an_erased_conversation_is_not_stored_when_its_spans_or_new_ones_come(team, trace):
    send(team, a_turn("Where?", "Friday."))
    erase_session(by=team.admin.member, session=Session.objects.get())
    spans = a_turn("Where?", "Friday.", trace=trace)
    for some in (spans, spans[:1], spans[1:]):
        send(team, some)
        assert (sessions(team), SpanBundle.objects.count()) == ({}, 0)


def test_a_turn_that_was_stored_before_it_named_an_erased_conversation_goes(team):
    send(team, a_turn("Where?", "Friday."))
    erase_session(by=team.admin.member, session=Session.objects.get())
    spans = a_turn("And 8?", "Monday.", trace=2)
    send(team, [one for one in spans if "chat-1" not in str(one)])
    assert len(sessions(team)) == 1
    send(team, [one for one in spans if "chat-1" in str(one)])
    assert sessions(team) == {}


def test_traffic_that_is_no_agents_is_not_kept(team):
    send(team, [span(1, {"http.route": "/health"}, parent=None)])
    assert (SpanBundle.objects.count(), sessions(team)) == (0, {})


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_a_compressed_body_is_read_up_to_the_limit(team, encoding, compress):
    def status(body):
        return post_spans(team.author, body, Content_Encoding=encoding).status_code

    body = compress(otlp_json(a_turn("Where?", "Friday.")))
    assert [status(body), status(body[:-9]), status(compress(bytes(65 * 2**20), 1))] == [200, 400, 413]
    do_jobs()
    assert sessions(team) == {"chat-1": FIRST}


def test_a_bad_span_is_a_partial_success_in_the_requests_own_type(team):
    spans = a_turn("Where?", "Friday.")
    spans[1].trace_id = ""
    assert post_spans(team.author, spans).json()["partialSuccess"]["rejectedSpans"] == "1"
    request = ExportTraceServiceRequest()
    request.resource_spans.add().scope_spans.add().spans.add(name="no ids")
    response = post_spans(team.author, request.SerializeToString(), PROTOBUF)
    assert response["Content-Type"] == PROTOBUF
    assert ExportTraceServiceResponse.FromString(response.content).partial_success.rejected_spans == 1


def test_refusals_have_the_codes_that_exporters_expect(team):
    answers = {
        200: post_spans(team.author, b"", PROTOBUF),
        400: post_spans(team.author, b"\xff\xff", PROTOBUF),
        401: post_spans(team.author, b"{}", Authorization="Bearer wrong"),
        403: post_spans(team.viewer, b"{}"),
        405: Client().get("/v1/traces"),
        415: post_spans(team.author, b"{}", "text/plain"),
    }
    assert [response.status_code for response in answers.values()] == list(answers)
    assert "author role" in answers[403].json()["message"]
    assert "nested more than 100" in post_spans(team.author, b"[" * 100_000).json()["message"]


def test_a_database_that_is_down_asks_for_a_retry(team):
    def down(*arguments):
        raise OperationalError

    assert team.author.token
    with connection.execute_wrapper(down):
        response = post_spans(team.author, a_turn("Where?", "Friday."))
    assert (response.status_code, response["Retry-After"]) == (503, "1")
