"""How fast live spans become redacted, visible sessions: `python benchmarks/spans.py [TRACES]`.

Traces of five spans are sent as OTLP protobuf, 500 spans a request, to a server on SQLite. The clock runs from
the first request until the API lists every session. Each trace has its own text, so no cache can help.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from servers import CONVERSATIONS, empty_server

Attributes = dict[str, str]

TRACES_A_REQUEST = 100
PEER = "Arize Phoenix 20.26 stored 71 to 87 of the small spans a second on a two-core machine."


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
                span = spans.add(trace_id=number.to_bytes(16), span_id=place.to_bytes(8), name="step")
                span.parent_span_id = b"" if attributes is agent else (5).to_bytes(8)
                span.start_time_unix_nano = (1_790_000_000 + place % 5) * 10**9
                span.end_time_unix_nano = (1_790_000_000 + place) * 10**9 + 10**8
                for key, value in attributes.items():
                    span.attributes.add(key=key).value.string_value = value
        bodies.append(request.SerializeToString())
    return bodies


def measure(name: str, bodies: list[bytes], traces: int, target: int) -> None:
    with empty_server() as server:
        began, cpu = time.perf_counter(), server.cpu_seconds()
        for body in bodies:
            server.send("/v1/traces", body, {"Content-Type": "application/x-protobuf"})
        while server.api("/sessions?limit=1")["count"] < traces:
            time.sleep(0.1)
        seconds, cpu, spans = time.perf_counter() - began, server.cpu_seconds() - cpu, traces * 5
        assert server.api("/sessions/chat-1")["messages"] and "@shop.test" not in str(server.api("/sessions"))
    print(
        f"{name}: {spans:,} spans of {sum(map(len, bodies)) // spans:,} bytes in {seconds:.1f} s: "
        f"{spans / seconds:,.0f} a second (target {target:,}); {spans / cpu:,.0f} a second of the server's CPU"
    )


if __name__ == "__main__":
    count = min(int(sys.argv[1]), 10_000) if sys.argv[1:] else 2000
    measure("small", requests(small, count), count, 2000)
    measure("real", requests(real(), count), count, 500)
    print(PEER)
