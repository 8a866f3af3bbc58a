"""How fast live spans become redacted, visible sessions: `python benchmarks/spans.py [TRACES [PEERS_PYTHON]]`.

Traces of five spans are sent as OTLP protobuf, 500 spans a request, to a server on SQLite. The clock runs from
the first request until the API lists every session. Each trace has its own text, so no cache can help.
PEERS_PYTHON has Arize Phoenix (see peers.txt), which gets the same bytes and is timed until its table holds them.
"""

import json
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from servers import CONVERSATIONS, Server, empty_server, phoenix

Attributes = dict[str, str]

TRACES_A_REQUEST = 100


def _chat(sent: list[Any], received: Any) -> Attributes:
    messages = {"gen_ai.input.messages": json.dumps(sent), "gen_ai.output.messages": json.dumps([received])}
    return {"gen_ai.operation.name": "chat", **messages}


def _tool(call: Any, result: str) -> Attributes:
    named = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": call["function"]["name"]}
    given = {"id": call["id"], "arguments": call["function"]["arguments"], "result": result}
    return named | {f"gen_ai.tool.call.{key}": value for key, value in given.items()}


def small(number: int) -> list[Attributes]:
    asked = [{"role": "user", "content": f"Where is order {number}? I am ann{number}@shop.test"}]
    calls = [
        {"id": name, "function": {"name": name, "arguments": f'{{"order": {number}}}'}} for name in ("find", "eta")
    ]
    tools = [_tool(call, f'{{"order": {number}, "eta": "Friday"}}') for call in calls]
    first = _chat(asked, {"role": "assistant", "tool_calls": calls[:1]})
    return [first, *tools, _chat(asked, {"role": "assistant", "content": "It arrives on Friday."})]


def real() -> Callable[[int], list[Attributes]]:
    """Stretches of the retail conversations that end in a call, its result, and what follows."""
    stretches = []
    for line in CONVERSATIONS.read_text().splitlines():
        messages = json.loads(line)["messages"]
        ends = [n for n, m in enumerate(messages[:-5]) if m.get("tool_calls") and len(json.dumps(messages[:n])) > 2500]
        stretches += [(json.dumps(messages[: n + 5]), n) for n in ends[:1]]

    def trace(number: int) -> list[Attributes]:
        text, end = stretches[number % len(stretches)]
        messages = json.loads(text)
        for message in (message for message in messages if message.get("content")):
            content, is_json = message["content"], message["content"].startswith("{")
            message["content"] = f'{{"ref": {number}, {content[1:]}' if is_json else f"{content} ({number})"
        replies = [n for n, message in enumerate(messages) if message["role"] == "assistant" and n >= end]
        first, *later = [_chat(messages[:n], messages[n]) for n in (replies + replies[-1:] * 2)[:3]]
        return [first, _tool(messages[end]["tool_calls"][0], messages[end + 1]["content"]), *later]

    return trace


def requests(make: Callable[[int], list[Attributes]], count: int) -> list[bytes]:
    bodies = []
    for first in range(1, count + 1, TRACES_A_REQUEST):
        request = ExportTraceServiceRequest()
        spans = request.resource_spans.add().scope_spans.add().spans
        for number in range(first, min(first + TRACES_A_REQUEST, count + 1)):
            agent = {"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": f"chat-{number}"}
            for place, attributes in enumerate([*make(number), agent], 1):
                span = spans.add(trace_id=number.to_bytes(16), span_id=(number * 5 + place).to_bytes(8), name="step")
                span.parent_span_id = b"" if attributes is agent else (number * 5 + 5).to_bytes(8)
                span.start_time_unix_nano = (1_790_000_000 + place % 5) * 10**9
                span.end_time_unix_nano = (1_790_000_000 + place) * 10**9 + 10**8
                for key, value in attributes.items():
                    span.attributes.add(key=key).value.string_value = value
        bodies.append(request.SerializeToString())
    return bodies


def report(name: str, bodies: list[bytes], traces: int, server: Server, is_stored: Callable[[], bool]) -> None:
    began, cpu = time.perf_counter(), server.cpu_seconds()
    for body in bodies:
        server.send("/v1/traces", body, {"Content-Type": "application/x-protobuf"})
    while not is_stored():
        assert time.perf_counter() - began < 900, f"{name}: some spans were never stored"
        time.sleep(0.1)
    seconds, cpu, spans = time.perf_counter() - began, server.cpu_seconds() - cpu, traces * 5
    print(
        f"{name}: {spans:,} spans of {sum(map(len, bodies)) // spans:,} bytes in {seconds:.1f} s: "
        f"{spans / seconds:,.0f} a second; {spans / cpu:,.0f} a second of the server's CPU"
    )


def measure(name: str, bodies: list[bytes], traces: int, peers_python: str | None) -> None:
    with empty_server() as ours:
        report(f"Golden, {name}", bodies, traces, ours, lambda: ours.api("/sessions?limit=1")["count"] == traces)
        assert ours.api("/sessions/chat-1")["messages"] and "@shop.test" not in str(ours.api("/sessions"))
    if peers_python:
        with tempfile.TemporaryDirectory() as folder, phoenix(peers_python, folder) as theirs:
            count = partial(sqlite3.connect(f"{folder}/phoenix.db").execute, "SELECT count(*) FROM spans")
            report(f"Phoenix, {name}", bodies, traces, theirs, lambda: count().fetchall() == [(traces * 5,)])


if __name__ == "__main__":
    count, peers = min(int(sys.argv[1]), 10_000) if sys.argv[1:] else 2000, sys.argv[2] if sys.argv[2:] else None
    print("Golden's targets: 2,000 small spans a second, and 500 real ones.")
    measure("small", requests(small, count), count, peers)
    measure("real", requests(real(), count), count, peers)
